// Moves products and sums with constants into the weights, or the constants, before them.
#include "model/fold.h"
#include "model/fusion/fusion.h"
#include "model/magnitudes.h"

bool fusion_is_scale_or_shift(const Fusion *fusion, const Step *step)
{
    if (!fusion_is_eltwise(step, MODE_SUM) && !fusion_is_eltwise(step, MODE_PROD))
        return false;
    const Flow *second = fusion_input_of(fusion, step, 1);
    return second->origin == FLOW_CONSTANT && !second->from_host &&
           tensor_count(&second->tensor) == second->tensor.size[AXIS_F] &&
           fusion_same_size(&step->layer.inputs[0], &step->layer.output);
}

// Applies the function to each row of `array` and that row's value in `list`. Either may have one
// row for all.
static void combine_rows(Fusion *fusion, Array *array, int64_t rows, Array list,
                         FoldFunction function)
{
    Array old = *array;
    old.shape = (Shape){2, {rows, array_count(&old) / rows}};
    list.shape = (Shape){2, {array_count(&list), 1}};
    shape_broadcast(&old.shape, &list.shape, &array->shape);
    fusion->failed = fusion->failed || !fold_combine(&fusion->network->pool, &old, &list, function,
                                                     array, fusion->error);
}

static void fold_into_weights(Fusion *fusion, Step *host, const Step *step)
{
    Array values = fusion_input_of(fusion, step, 1)->constant;
    int64_t features = layer_output_features(&host->layer);
    bool scales = step->layer.mode == MODE_PROD;
    if (scales)
        combine_rows(fusion, &host->weights, features, values, fold_multiply);
    if (scales && host->layer.quantized)
        combine_rows(fusion, &host->quantization.weights_scales, features, values, fold_multiply);
    if (!scales && host->layer.bias == BIAS_NONE) {
        host->layer.bias = BIAS_PER_FEATURE;
        host->bias = (Array){{1, {features}}};
        fusion->failed =
            fusion->failed || !array_allocate(&fusion->network->pool, &host->bias, fusion->error);
    }
    if (host->layer.bias != BIAS_NONE)
        combine_rows(fusion, &host->bias, features, values, scales ? fold_multiply : fold_add);
}

static void fold_into_constant(Fusion *fusion, Step *host, const Step *step)
{
    Flow *flow = fusion_input_of(fusion, host, 1);
    combine_rows(fusion, &flow->constant, array_count(&flow->constant),
                 fusion_input_of(fusion, step, 1)->constant,
                 step->layer.mode == MODE_PROD ? fold_multiply : fold_add);
    flow->tensor.size[AXIS_F] = host->layer.inputs[1].size[AXIS_F] = array_count(&flow->constant);
}

static const char *const no_weights = "it has no weights or bias to take this";
static const char *const out_of_range = "its constant is too large or too small to move there";

const char *fusion_join_weights(Fusion *fusion, Step *host, const Step *step)
{
    Network *network = fusion->network;
    const Array *values = &fusion_input_of(fusion, step, 1)->constant;
    if (!magnitudes_are_moderate(network, values) ||
        !magnitudes_are_moderate(network, &host->bias) ||
        (step->layer.mode == MODE_PROD &&
         !magnitudes_allow_product(network, &host->weights, layer_output_features(&host->layer),
                                   values, true)))
        return out_of_range;
    fold_into_weights(fusion, host, step);
    return NULL;
}

static bool fits_constant(Fusion *fusion, const Step *host, const Step *step)
{
    Network *network = fusion->network;
    const Array *own = &fusion_input_of(fusion, host, 1)->constant;
    const Array *values = &fusion_input_of(fusion, step, 1)->constant;
    if (!magnitudes_are_moderate(network, own) || !magnitudes_are_moderate(network, values))
        return false;
    if (host->layer.mode == MODE_PROD)
        return magnitudes_allow_product(network, own, array_count(own), values, false);
    double shift = magnitudes_of(network, own).most, other = magnitudes_of(network, values).most;
    return step->layer.mode == MODE_PROD ? shift * other <= magnitudes_largest_shift(network->type)
                                         : shift + other <= magnitudes_of_type(network->type).most;
}

// Any chain of scales and shifts is one scale and then one shift.
static const char *join_chain(Fusion *fusion, Step *host, const Step *step)
{
    if (!host || !fusion_is_scale_or_shift(fusion, host) ||
        fusion_obstacle(fusion, step->inputs[0]))
        return no_weights;
    Step *scale =
        host->layer.mode == step->layer.mode ? NULL : fusion_producer_of(fusion, host->inputs[0]);
    if (host->layer.mode != step->layer.mode &&
        (host->layer.mode == MODE_PROD || !fusion_is_eltwise(scale, MODE_PROD) ||
         !fusion_is_scale_or_shift(fusion, scale) || fusion_obstacle(fusion, host->inputs[0])))
        return no_weights;
    if (!fits_constant(fusion, host, step) || (scale && !fits_constant(fusion, scale, step)))
        return out_of_range;
    if (scale) {
        fold_into_constant(fusion, scale, step);
        fusion_take_nodes(scale, step);
    }
    fold_into_constant(fusion, host, step);
    return NULL;
}

void fuse_scale_or_shift(Fusion *fusion, Step *step)
{
    Step *host = fusion_origin_of(fusion, step->inputs[0]);
    const char *reason = host ? fusion_obstacle(fusion, step->inputs[0]) : NULL;
    if (!host || !layer_has_weights(&host->layer))
        reason = join_chain(fusion, host, step);
    else if (layer_is_residual(&host->layer, host->layer.input_count - 1))
        reason = "it already has a second input";
    else if (!reason && host->layer.kind == KIND_MATMUL)
        reason = "its constant is not one for each column";
    else if (!reason)
        reason = fusion_join_weights(fusion, host, step);
    if (reason)
        fusion_explain(fusion, step, host, reason);
    else
        fusion_absorb(fusion, host, step);
}
