// Moves into a norm its gain and its bias, and the sum before it.
#include "model/fold.h"
#include "model/fusion/fusion.h"
#include "model/magnitudes.h"

enum { GAIN = 1, BIAS, ADDEND };

static bool is_constant(const Flow *flow)
{
    return flow->origin == FLOW_CONSTANT && !flow->from_host;
}

// A constant is small, so it keeps all its digits.
static void add_input(Fusion *fusion, Step *norm, const Step *from, int input)
{
    Layer *layer = &norm->layer;
    Flow *flow = fusion_input_of(fusion, from, input);
    Tensor tensor = from->layer.inputs[input];
    if (is_constant(flow))
        tensor.type = flow->tensor.type = TYPE_F32;
    tensor.layout = layer->inputs[0].layout;
    norm->inputs[layer->input_count] = from->inputs[input];
    layer->inputs[layer->input_count++] = tensor;
}

static Array values_of(const Flow *flow)
{
    return (Array){shape_of_tensor(&flow->tensor), false, flow->constant.data};
}

// If the two are constants, and one's shape covers the other's.
static bool can_fold(Fusion *fusion, const Flow *own, const Flow *other)
{
    Array a = values_of(own), b = values_of(other);
    Shape shape;
    return is_constant(own) && is_constant(other) && shape_broadcast(&a.shape, &b.shape, &shape) &&
           (shape_equal(&shape, &a.shape) || shape_equal(&shape, &b.shape)) &&
           magnitudes_are_moderate(fusion->network, &a) &&
           magnitudes_are_moderate(fusion->network, &b);
}

static void fold_into(Fusion *fusion, Step *norm, int input, const Flow *other,
                      FoldFunction function)
{
    Flow *own = fusion_input_of(fusion, norm, input);
    Array a = values_of(own), b = values_of(other);
    shape_broadcast(&a.shape, &b.shape, &own->constant.shape);
    fusion->failed = fusion->failed || !fold_combine(&fusion->network->pool, &a, &b, function,
                                                     &own->constant, fusion->error);
    for (int axis = 0; axis < a.shape.rank; axis++)
        own->tensor.size[axis] = norm->layer.inputs[input].size[axis] =
            own->constant.shape.size[axis];
}

static bool take_operand(Fusion *fusion, Step *norm, const Step *step, int input)
{
    bool scales = step->layer.mode == MODE_PROD;
    int count = norm->layer.input_count, first = scales ? GAIN : BIAS;
    const Flow *operand = fusion_input_of(fusion, step, input);
    if (count == first) {
        add_input(fusion, norm, step, input);
        return true;
    }
    bool folds = count > first && count <= ADDEND;
    for (int i = first; folds && i < count; i++)
        folds = can_fold(fusion, fusion_input_of(fusion, norm, i), operand);
    for (int i = first; folds && i < count; i++)
        fold_into(fusion, norm, i, operand, scales ? fold_multiply : fold_add);
    return folds;
}

bool fuse_into_norm(Fusion *fusion, Step *step)
{
    for (int input = 0;
         input < 2 && (fusion_is_eltwise(step, MODE_PROD) || fusion_is_eltwise(step, MODE_SUM));
         input++) {
        Step *norm = fusion_producer_of(fusion, step->inputs[input]);
        if (!norm || norm->layer.kind != KIND_NORM ||
            fusion_obstacle(fusion, step->inputs[input]) ||
            !fusion_same_size(&norm->layer.output, &step->layer.output) ||
            !take_operand(fusion, norm, step, !input))
            continue;
        // The norm takes the step's place, where the other input is ready too.
        Step arithmetic = *step;
        *step = *norm;
        *norm = arithmetic;
        fusion_absorb(fusion, step, norm);
        return true;
    }
    return false;
}

void fusion_take_addend(Fusion *fusion, Step *norm)
{
    if (norm->output == NOWHERE || norm->layer.kind != KIND_NORM ||
        norm->layer.input_count != ADDEND)
        return;
    Step *sum = fusion_producer_of(fusion, norm->inputs[0]);
    if (!fusion_is_eltwise(sum, MODE_SUM) || fusion_obstacle(fusion, norm->inputs[0]))
        return;
    int whole = !fusion_same_size(&sum->layer.inputs[0], &sum->layer.output);
    if (!fusion_same_size(&sum->layer.inputs[whole], &sum->layer.output))
        return;
    norm->inputs[0] = sum->inputs[whole];
    add_input(fusion, norm, sum, !whole);
    fusion_take_nodes(norm, sum);
    sum->output = NOWHERE;
}
