#include "model/run/integer_check.h"

#include <inttypes.h>
#include <math.h>

bool integer_check_output(const Step *step, const float *values, Error *error)
{
    // A running sum that ends on the limit may have been rounded to it.
    float most = (float)(LARGEST_EXACT_INTEGER - (step->layer.kind == KIND_CUMSUM));
    for (int64_t i = 0, count = tensor_count(&step->layer.output); i < count; i++)
        if (!(fabsf(values[i]) <= most))
            return error_set(error, ERROR_INPUT,
                             "element %" PRId64 " of the layer '%s' has no value: an integer went "
                             "beyond ±%d or was divided by 0, or an index was outside its axis",
                             i, step->name, LARGEST_EXACT_INTEGER);
    return true;
}

bool integer_check_indices(const Step *step, const float *indices, Error *error)
{
    const Layer *layer = &step->layer;
    double size = (double)layer->inputs[0].size[layer->axis];
    for (int64_t i = 0, count = tensor_count(&layer->inputs[1]); i < count; i++)
        if (!(indices[i] >= -size && indices[i] < size))
            return error_set(error, ERROR_INPUT,
                             "in the layer '%s', index %.0f is outside its axis of %.0f",
                             step->name, (double)indices[i], size);
    return true;
}
