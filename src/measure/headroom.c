#include "measure/headroom.h"

#include "layer/kind.h"

#include <math.h>

static const char *const bounds[] = {"arithmetic", "memory", "launch"};
const Names bound_names = NAMES("bound", bounds);

Workload workload_of_layer(const Layer *layer)
{
    DataType type = layer->inputs[0].type;
    // Full f32 takes three products of split terms.
    double rate = type == TYPE_F16           ? 1
                  : type_is_integer(type)    ? 2
                  : layer->math == MATH_TF32 ? 0.5
                                             : 1.0 / 3;
    bool multiplies = layer_has_weights(layer) || kind_of(layer)->multiplies_matrices;
    return (Workload){layer_flops(layer), layer_bytes_moved(layer), multiplies ? rate : 0};
}

Headroom headroom_of(const Roofline *roofline, Workload work, double time_us)
{
    if (time_us <= 0 || roofline->gflops <= 0 || work.flops + work.bytes <= 0)
        return (Headroom){0};
    // Only the kernels for sm_90a take other types than f16.
    double gflops =
        work.tensor_rate == 1
            ? roofline->gflops_f16
            : fmax(roofline->gflops, roofline->sm_90a * work.tensor_rate * roofline->gflops_f16);
    const double limits_us[] = {
        [BOUND_ARITHMETIC] = work.flops / gflops / 1e3,
        [BOUND_MEMORY] = work.bytes / roofline->gb_per_s / 1e3,
        [BOUND_LAUNCH] = roofline->launch_us,
    };
    Bound bound = BOUND_ARITHMETIC;
    for (Bound each = BOUND_MEMORY; each <= BOUND_LAUNCH; each++)
        bound = limits_us[each] > limits_us[bound] ? each : bound;
    double least_us = limits_us[bound];
    return (Headroom){least_us, bound, least_us / time_us, fmax(time_us - least_us, 0)};
}
