// What follows a matrix product joins it, even past a change of shape: a scale or a shift for each
// column, a residual, and an activation. An fc that takes on more than it can becomes a matmul.
#include "model/fusion/fusion.h"

bool fusion_is_product(const Step *step)
{
    const Layer *layer = step ? &step->layer : NULL;
    return layer && (layer->kind == KIND_MATMUL ||
                     (layer->kind == KIND_FC && !type_is_integer(layer->inputs[0].type)));
}

void fusion_make_matmul(Step *step)
{
    Layer dense = step->layer, *layer = &step->layer;
    if (dense.kind == KIND_MATMUL)
        return;
    int64_t rows = dense.output.size[AXIS_B], depth = tensor_count(dense.inputs) / rows;
    layer_init(layer, KIND_MATMUL);
    layer->weight_columns = dense.output.size[AXIS_F];
    layer->bias = dense.bias;
    layer->activation = dense.activation;
    layer->inputs[0] = (Tensor){dense.inputs[0].type, LAYOUT_BFYX, 4, {1, 1, rows, depth}};
    layer->output =
        (Tensor){dense.output.type, LAYOUT_BFYX, 4, {1, 1, rows, layer->weight_columns}};
}

// The product that computes the step's input for it alone, and could still do more; or NULL.
static Step *find_host(const Fusion *fusion, const Step *step, int input)
{
    int flow = step->inputs[input];
    Step *host = fusion_origin_of(fusion, flow);
    bool available = fusion_is_product(host) && fusion->readers[flow] == 1 &&
                     !fusion->network->flows.items[flow].kept &&
                     !fusion_obstacle(fusion, host->output) &&
                     host->layer.output.type == step->layer.output.type;
    return available ? host : NULL;
}

// Whether the eltwise's constant has a value for each of so many columns, or one for all.
static bool follows_columns(const Fusion *fusion, const Step *step, int64_t columns)
{
    const Flow *second = fusion_input_of(fusion, step, 1);
    const int64_t *size = step->layer.inputs[1].size;
    int64_t count = tensor_count(&step->layer.inputs[1]), innermost = 1;
    for (int axis = AXIS_X; axis >= AXIS_B && size[axis] == step->layer.output.size[axis]; axis--)
        innermost *= size[axis];
    return second->origin == FLOW_CONSTANT && !second->from_host && innermost == count &&
           (count == 1 || count == columns) &&
           fusion_same_size(&step->layer.inputs[0], &step->layer.output);
}

static bool take_scale_or_shift(Fusion *fusion, Step *step)
{
    Step *host = find_host(fusion, step, 0);
    if (!host || layer_residual_input(&host->layer) ||
        !follows_columns(fusion, step, layer_output_features(&host->layer)) ||
        (step->layer.mode == MODE_PROD && !layer_has_weights(&host->layer)) ||
        fusion_join_weights(fusion, host, step))
        return false;
    if (host->output != step->inputs[0])
        fusion_make_matmul(host);
    fusion_absorb(fusion, host, step);
    return true;
}

// The product takes the sum's place, where the other input is ready too.
static bool take_residual(Fusion *fusion, Step *step, int input)
{
    Step *host = find_host(fusion, step, input);
    if (!host || layer_residual_input(&host->layer) ||
        !fusion_same_size(&step->layer.inputs[0], &step->layer.inputs[1]))
        return false;
    fusion_make_matmul(host);
    Step fused = *host;
    fused.inputs[fused.layer.input_count] = step->inputs[1 - input];
    fused.layer.inputs[fused.layer.input_count++] = fused.layer.output;
    *host = *step;
    *step = fused;
    fusion_absorb(fusion, step, host);
    return true;
}

static bool take_activation(Fusion *fusion, Step *step)
{
    Step *host = find_host(fusion, step, 0);
    if (!host || host->output == step->inputs[0]) // Any layer takes one that follows it directly.
        return false;
    fusion_make_matmul(host);
    host->layer.activation = step->layer.activation;
    fusion_absorb(fusion, host, step);
    return true;
}

bool fuse_into_product(Fusion *fusion, Step *step)
{
    if (step->layer.kind == KIND_ACTIVATION)
        return take_activation(fusion, step);
    bool adds = fusion_is_eltwise(step, MODE_SUM);
    if ((!adds && !fusion_is_eltwise(step, MODE_PROD)) ||
        step->layer.activation.function != ACT_NONE)
        return false;
    return take_scale_or_shift(fusion, step) ||
           (adds && (take_residual(fusion, step, 0) || take_residual(fusion, step, 1)));
}
