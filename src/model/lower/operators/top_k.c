// The best entries along an axis, their positions, and running sums.
#include "model/lower/emit.h"

#include <inttypes.h>

// Starts a step that works along one axis of the operand.
static Step begin_along(Lowering *lowering, LayerKind kind, Operand operand, int axis)
{
    Step step = emit_begin(kind);
    bool direct = operand.array.shape.rank <= AXIS_COUNT;
    step.layer.axis = direct ? shape_tensor_axis(&operand.array.shape, axis) : AXIS_F;
    emit_read(lowering, &step, direct ? operand : emit_around(operand, axis));
    return step;
}

// Of equal entries, the first comes first.
static Operand best_positions(Lowering *lowering, Operand x, int axis, int64_t count,
                              LayerMode mode)
{
    Array result = {x.array.shape, true};
    if (count < 0 || count > result.shape.size[axis])
        return lowering_invalid(lowering, "it takes %" PRId64 " entries of an axis of %" PRId64,
                                count, result.shape.size[axis]);
    result.shape.size[axis] = count;
    if (!array_count(&result))
        return emit_filled(lowering, &result, 0);
    Step step = begin_along(lowering, KIND_ARG_MAX_MIN, x, axis);
    step.layer.mode = mode;
    step.layer.top_k = count;
    step.layer.output.type = TYPE_I32;
    return emit_reshape(emit_finish_or_fold(lowering, &step), &result.shape);
}

static Operand top_k(Lowering *lowering)
{
    const Node *node = lowering->node;
    Operand x = lowering_input(lowering, 0);
    int axis = lowering_axis(lowering, node_integer(node, "axis", -1), x.array.shape.rank);
    int64_t count = lowering_integer(lowering, "k", 1, -1);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    if (lowering->graph->dialect == DIALECT_OPENVINO && count > x.array.shape.size[axis])
        count = x.array.shape.size[axis];
    bool least = !node_integer(node, "largest", 1) || node_says(node, "mode", "min");
    Operand positions = best_positions(lowering, x, axis, count, least ? MODE_MIN : MODE_MAX);
    if (node_says(node, "sort", "index") && !lowering_failed(lowering))
        positions = emit_gather_along(
            lowering, positions, best_positions(lowering, positions, axis, count, MODE_MIN), axis);
    lowering_set_output(lowering, 1, positions);
    return emit_gather_along(lowering, x, positions, axis);
}

static Operand best_position(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape input = x.array.shape;
    int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", 0), input.rank);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    int64_t last = input.size[axis] - 1;
    bool backwards = node_integer(lowering->node, "select_last_index", 0) && last > 0;
    if (backwards)
        x = emit_take(lowering, x, axis, &(Stretches){&(Stretch){last, -1, last + 1}, 1}, 0);
    Operand position = best_positions(lowering, x, axis, 1, lowering->variant);
    if (backwards)
        position =
            EMIT_FORMULA(lowering, true, "in2-in", position, emit_scalar(lowering, (double)last));
    Shape shape = {0};
    for (int i = 0; i < input.rank; i++)
        if (i != axis || node_integer(lowering->node, "keepdims", 1))
            shape_append(&shape, i == axis ? 1 : input.size[i]);
    return emit_reshape(position, &shape);
}

Operand emit_cumsum(Lowering *lowering, Operand operand, int axis, bool exclusive, bool reverse)
{
    if (lowering_failed(lowering) || !array_count(&operand.array))
        return operand;
    Step step = begin_along(lowering, KIND_CUMSUM, operand, axis);
    step.layer.cumsum.exclusive = exclusive;
    step.layer.cumsum.reverse = reverse;
    return emit_reshape(emit_finish_or_fold(lowering, &step), &operand.array.shape);
}

static Operand cumulative_sum(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    int axis =
        lowering_axis(lowering, lowering_integer(lowering, "axis", 1, 0), x.array.shape.rank);
    return emit_cumsum(lowering, x, axis, node_integer(lowering->node, "exclusive", 0),
                       node_integer(lowering->node, "reverse", 0));
}

#define POSITION "axis keepdims select_last_index"

const Operator top_k_operators[] = {
    {"ArgMax", best_position, "D", POSITION, MODE_MAX},
    {"ArgMin", best_position, "D", POSITION, MODE_MIN},
    {"CumSum", cumulative_sum, "Ds", "exclusive reverse"},
    {"TopK", top_k, "Ds",
     "axis index_element_type=i32|i64 k largest mode=max|min sort=value|index|none sorted stable"},
    {0},
};
