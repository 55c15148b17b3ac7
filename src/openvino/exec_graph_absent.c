// In place of exec_graph.c, in a build without libxml2.
#include "openvino/counter_forms.h"

bool counters_read_graph(const char *text, CounterBuilder *builder, Error *error)
{
    (void)text, (void)builder;
    return error_set(error, ERROR_INPUT,
                     "this tunescope was built without libxml2, so it reads no execution graph");
}
