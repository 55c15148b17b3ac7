// ConvNeXt moves its features last for a norm and two products, and then back. Without the two
// transposes those are a norm over f and 1x1 convolutions, which take any layout.
#include "model/fusion/fusion.h"

#include <string.h>

enum { MOST_BETWEEN = 12 };

// Whether the input is a constant that varies along one axis at most, and so needs no transposing.
static bool is_list(const Flow *flow)
{
    int varying = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        varying += flow->tensor.size[axis] > 1;
    return flow->origin == FLOW_CONSTANT && !flow->from_host && varying <= 1;
}

// Whether the step can do its work on the other side of `back`.
static bool can_move(const Fusion *fusion, const Step *step, const Layer *back)
{
    const Layer *layer = &step->layer;
    const int64_t *size = back->inputs[0].size;
    if (fusion_is_product(step)) {
        bool features_last = back->order[AXIS_B] == AXIS_B && back->order[AXIS_F] == AXIS_X &&
                             back->order[AXIS_Y] == AXIS_F;
        return features_last && layer_has_weights(layer) && layer->input_count == 1 &&
               layer->bias != BIAS_PER_OUTPUT &&
               tensor_count(&layer->output) ==
                   size[0] * size[1] * size[2] * layer_output_features(layer);
    }
    bool movable = layer->kind == KIND_NORM && layer->groups == 1 &&
                   layer->output.rank == AXIS_COUNT &&
                   memcmp(layer->output.size, size, AXIS_X * sizeof *size) == 0;
    for (int i = 1; movable && i < layer->input_count; i++)
        movable = is_list(fusion_input_of(fusion, step, i));
    return movable || step->view;
}

static bool cancels(const Step *there, const Layer *back)
{
    bool same =
        there->layer.kind == KIND_PERMUTE && there->layer.activation.function == ACT_NONE &&
        memcmp(there->layer.output.size, back->inputs[0].size, AXIS_X * sizeof(int64_t)) == 0;
    for (Axis axis = 0; same && axis < AXIS_COUNT; axis++)
        same = there->layer.order[back->order[axis]] == axis;
    return same;
}

static void move_norm(Fusion *fusion, Step *norm, const Axis *order)
{
    const Layer old = norm->layer;
    Layer *layer = &norm->layer;
    layer->axes = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        layer->axes |= old.axes & BIT(order[axis]) ? BIT(axis) : 0;
        layer->output.size[axis] = old.output.size[order[axis]];
        for (int i = 0; i < layer->input_count; i++)
            fusion_input_of(fusion, norm, i)->tensor.size[axis] = layer->inputs[i].size[axis] =
                old.inputs[i].size[order[axis]];
    }
}

static void make_convolution(Fusion *fusion, Step *product)
{
    const Layer old = product->layer;
    Layer *layer = &product->layer;
    layer_init(layer, KIND_CONV);
    layer->inputs[0] = fusion_input_of(fusion, product, 0)->tensor;
    layer->inputs[0].layout = LAYOUT_ANY;
    layer->output = layer->inputs[0];
    layer->output.size[AXIS_F] = layer_output_features(&old);
    layer->bias = old.bias;
    layer->activation = old.activation;
}

bool fusion_drop_transposes(Fusion *fusion, Step *back)
{
    if (back->layer.kind != KIND_PERMUTE)
        return false;
    Step *between[MOST_BETWEEN], *step = back, *last = NULL;
    int count = 0;
    for (;; between[count++] = step) {
        int flow = step->inputs[0];
        step = fusion_producer_of(fusion, flow);
        if (!step || fusion->readers[flow] > 1 || fusion->network->flows.items[flow].kept ||
            count == MOST_BETWEEN || step->layer.output.type != back->layer.output.type)
            return false;
        if (!can_move(fusion, step, &back->layer))
            break;
        last = last || step->view ? last : step;
    }
    if (!last || !cancels(step, &back->layer))
        return false;
    Step *there = step;
    for (int flow = there->inputs[0]; count--;) {
        step = between[count];
        if (step->view) {
            step->output = NOWHERE;
            continue;
        }
        step->inputs[0] = flow;
        if (step->layer.kind == KIND_NORM)
            move_norm(fusion, step, back->layer.order);
        else
            make_convolution(fusion, step);
        if (flow == there->inputs[0])
            fusion_take_nodes(step, there);
        flow = step->output;
        Shape shape = shape_of_tensor(&step->layer.output);
        fusion->network->flows.items[flow].tensor =
            shape_to_tensor(&shape, step->layer.output.type);
    }
    there->output = NOWHERE;
    fusion_absorb(fusion, last, back);
    return true;
}
