// Moves into a norm its gain and its bias, the sum before it, and a pair of transposes around it.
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

// The step that only this one reads its first input from, if it is of that kind.
static Step *step_before(const Fusion *fusion, const Step *step, LayerKind kind)
{
    Step *before = fusion_producer_of(fusion, step->inputs[0]);
    return before && before->layer.kind == kind && !fusion_obstacle(fusion, step->inputs[0])
               ? before
               : NULL;
}

static void take_addend(Fusion *fusion, Step *norm)
{
    Step *sum = step_before(fusion, norm, KIND_ELTWISE);
    if (!fusion_is_eltwise(sum, MODE_SUM) || norm->layer.input_count != ADDEND)
        return;
    int whole = !fusion_same_size(&sum->layer.inputs[0], &sum->layer.output);
    if (!fusion_same_size(&sum->layer.inputs[whole], &sum->layer.output))
        return;
    norm->inputs[0] = sum->inputs[whole];
    add_input(fusion, norm, sum, !whole);
    fusion_take_nodes(norm, sum);
    sum->output = NOWHERE;
}

// Whether the input is a constant that varies along one axis at most, and so needs no transposing.
static bool is_list(const Flow *flow)
{
    int varying = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        varying += flow->tensor.size[axis] > 1;
    return is_constant(flow) && varying <= 1;
}

// To normalise over features, ConvNeXt moves them last and then back.
static void drop_transposes(Fusion *fusion, Step *back)
{
    Step *norm = step_before(fusion, back, KIND_NORM);
    Step *there = norm ? step_before(fusion, norm, KIND_PERMUTE) : NULL;
    bool cancels = there && norm->layer.groups == 1;
    for (Axis axis = 0; cancels && axis < AXIS_COUNT; axis++)
        cancels = there->layer.order[back->layer.order[axis]] == axis;
    for (int i = GAIN; cancels && i < norm->layer.input_count; i++)
        cancels = is_list(fusion_input_of(fusion, norm, i));
    if (!cancels)
        return;
    const Layer old = norm->layer;
    Layer *layer = &norm->layer;
    norm->inputs[0] = there->inputs[0];
    layer->axes = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        Axis from = back->layer.order[axis];
        layer->axes |= old.axes & BIT(from) ? BIT(axis) : 0;
        layer->output.size[axis] = old.output.size[from];
        for (int i = 0; i < layer->input_count; i++)
            fusion_input_of(fusion, norm, i)->tensor.size[axis] = layer->inputs[i].size[axis] =
                old.inputs[i].size[from];
    }
    layer->activation = back->layer.activation;
    fusion_take_nodes(norm, there);
    there->output = NOWHERE;
    fusion_absorb(fusion, norm, back);
}

void fusion_widen_norms(Fusion *fusion)
{
    vector_each (step, &fusion->network->steps)
        if (step->output != NOWHERE && step->layer.kind == KIND_PERMUTE)
            drop_transposes(fusion, step);
    vector_each (step, &fusion->network->steps)
        if (step->output != NOWHERE && step->layer.kind == KIND_NORM)
            take_addend(fusion, step);
}
