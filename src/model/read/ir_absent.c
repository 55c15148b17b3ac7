// Takes the IR reader's place in a build without it.
#include "model/read/formats.h"

bool ir_read_model(const char *path, const Text *content, Graph *graph, Error *error)
{
    (void)path, (void)content, (void)graph;
    return error_set(error, ERROR_USAGE,
                     "this tunescope was built without OpenVINO IR: install libxml2-dev, and "
                     "build with -Dopenvino_ir=enabled");
}
