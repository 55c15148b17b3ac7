// Element-wise arithmetic with broadcasting, and batch normalisation, which is some of it.
#include "model/lower/emit.h"

#include <math.h>

static Operand fold(Lowering *lowering, Operand a, Operand b, FoldFunction function,
                    const Shape *shape)
{
    Array result = {*shape, a.array.integer && b.array.integer};
    bool ok = fold_combine(lowering->pool, &a.array, &b.array, function, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

// Joins neighbouring axes along which the two shapes broadcast alike.
static void join_axes(Shape *a, Shape *b)
{
    Shape first = {0}, second = {0};
    for (int i = 0; i < a->rank; i++) {
        int last = first.rank - 1;
        if (a->size[i] == 1 && b->size[i] == 1)
            continue;
        if (last >= 0 && (first.size[last] == 1) == (a->size[i] == 1) &&
            (second.size[last] == 1) == (b->size[i] == 1)) {
            first.size[last] *= a->size[i];
            second.size[last] *= b->size[i];
        } else {
            shape_append(&first, a->size[i]);
            shape_append(&second, b->size[i]);
        }
    }
    *a = first;
    *b = second;
}

static Operand add_eltwise(Lowering *lowering, Operand a, Operand b, LayerMode mode,
                           const Shape *shape)
{
    a.array.shape = shape_widen(&a.array.shape, shape->rank);
    b.array.shape = shape_widen(&b.array.shape, shape->rank);
    // Where joining leaves too many axes, the broadcast along the outermost is carried out first.
    while (a.array.shape.rank > AXIS_COUNT && !lowering_failed(lowering)) {
        join_axes(&a.array.shape, &b.array.shape);
        const int64_t *first = a.array.shape.size, *second = b.array.shape.size;
        int axis = first[0] == second[0];
        if (a.array.shape.rank > AXIS_COUNT && first[axis] == 1)
            a = emit_repeat(lowering, a, axis, second[axis], false);
        else if (a.array.shape.rank > AXIS_COUNT)
            b = emit_repeat(lowering, b, axis, first[axis], false);
    }
    Step step = emit_begin(KIND_ELTWISE);
    emit_read(lowering, &step, a);
    emit_read(lowering, &step, b);
    step.layer.mode = mode;
    return emit_reshape(emit_finish(lowering, &step), shape);
}

Operand emit_binary(Lowering *lowering, Operand a, Operand b, LayerMode mode)
{
    static const FoldFunction functions[MODE_COUNT] = {
        [MODE_SUM] = fold_add,    [MODE_SUB] = fold_subtract, [MODE_PROD] = fold_multiply,
        [MODE_DIV] = fold_divide, [MODE_MAX] = fmax,          [MODE_MIN] = fmin,
    };
    Shape shape;
    if (!shape_broadcast(&a.array.shape, &b.array.shape, &shape)) {
        lowering_invalid(lowering, "%s and %s can't be broadcast", shape_text(&a.array.shape).text,
                         shape_text(&b.array.shape).text);
    }
    if (lowering_failed(lowering) ||
        !lowering_check(lowering, shape_check(&shape, lowering->error)))
        return UNKNOWN_OPERAND;
    if (a.kind == OPERAND_CONSTANT && b.kind == OPERAND_CONSTANT)
        return fold(lowering, a, b, functions[mode], &shape);
    if (!shape_count(&shape))
        return emit_filled(lowering, &shape, 0);

    // Fusion looks for a sum or a product with a constant second.
    bool commutes = mode != MODE_SUB && mode != MODE_DIV;
    if (commutes && a.kind == OPERAND_CONSTANT)
        return add_eltwise(lowering, b, a, mode, &shape);
    if (!commutes && b.kind == OPERAND_CONSTANT) {
        b = fold(lowering, emit_scalar(lowering, mode == MODE_DIV), b, functions[mode],
                 &b.array.shape);
        mode = mode == MODE_DIV ? MODE_PROD : MODE_SUM;
    }
    return add_eltwise(lowering, a, b, mode, &shape);
}

// Before opset 7, an axis said where a smaller second operand lines up.
static Operand align_to_axis(Lowering *lowering, Operand operand, int rank)
{
    if (node_integer(lowering->node, "broadcast", 0) && node_attribute(lowering->node, "axis")) {
        int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", 0), rank);
        while (axis + operand.array.shape.rank < rank)
            shape_append(&operand.array.shape, 1);
    }
    return operand;
}

static Operand combine(Lowering *lowering)
{
    Operand result = lowering_input(lowering, 0);
    for (size_t i = 1; i < lowering->node->inputs.count; i++) {
        Operand next =
            align_to_axis(lowering, lowering_input(lowering, i), result.array.shape.rank);
        result = emit_binary(lowering, result, next, lowering->variant);
    }
    return result;
}

static Operand average(Lowering *lowering)
{
    Operand count = emit_scalar(lowering, (double)lowering->node->inputs.count);
    return emit_binary(lowering, combine(lowering), count, MODE_DIV);
}

static Operand negate(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    if (x.kind == OPERAND_FLOW)
        return emit_activation(lowering, x, ACT_LINEAR, -1, 0);
    Operand zero = {OPERAND_CONSTANT, array_list(lowering->pool, 1, true)};
    zero.array.shape.rank = 0;
    return emit_binary(lowering, zero, x, MODE_SUB);
}

static Operand reciprocal(Lowering *lowering)
{
    return emit_binary(lowering, emit_scalar(lowering, 1), lowering_input(lowering, 0), MODE_DIV);
}

static double inverse_root(double value, double epsilon)
{
    return 1 / sqrt(value + epsilon);
}

// One of a batch normalisation's four lists, shaped to broadcast along the features.
static Operand statistic(Lowering *lowering, size_t position, const Shape *input)
{
    Operand operand = {OPERAND_CONSTANT};
    Shape *shape = &operand.array.shape;
    if (!lowering_weights(lowering, position, "statistics", &operand.array))
        return UNKNOWN_OPERAND;
    if (!shape->rank || shape->size[0] != input->size[1] || shape->rank >= input->rank) {
        return lowering_invalid(lowering, "its weights have the wrong size: %s, for an input of %s",
                                shape_text(shape).text, shape_text(input).text);
    }
    while (shape->rank < input->rank - 1)
        shape_append(shape, 1);
    return operand;
}

static Operand batch_normalization(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), lists[4];
    if (node_integer(lowering->node, "training_mode", 0))
        return lowering_unsupported(lowering, "it is in training mode");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i] = statistic(lowering, i + 1, &x.array.shape);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Operand gamma = lists[0], beta = lists[1], mean = lists[2], variance = lists[3];
    Operand epsilon = emit_scalar(lowering, node_real(lowering->node, "epsilon", 1e-5));
    Operand scale = fold(lowering, variance, epsilon, inverse_root, &variance.array.shape);
    scale = emit_binary(lowering, scale, gamma, MODE_PROD);
    Operand shift =
        emit_binary(lowering, beta, emit_binary(lowering, mean, scale, MODE_PROD), MODE_SUB);
    return emit_binary(lowering, emit_binary(lowering, x, scale, MODE_PROD), shift, MODE_SUM);
}

const Operator arithmetic_operators[] = {
    {"Add", combine, 2, ALL_INPUTS, MODE_SUM},  {"BatchNormalization", batch_normalization, 5, 1},
    {"Div", combine, 2, ALL_INPUTS, MODE_DIV},  {"Max", combine, 1, ALL_INPUTS, MODE_MAX},
    {"Mean", average, 1, ALL_INPUTS, MODE_SUM}, {"Min", combine, 1, ALL_INPUTS, MODE_MIN},
    {"Mul", combine, 2, ALL_INPUTS, MODE_PROD}, {"Neg", negate, 1, 1},
    {"Reciprocal", reciprocal, 1, 1},           {"Sub", combine, 2, ALL_INPUTS, MODE_SUB},
    {"Sum", combine, 1, ALL_INPUTS, MODE_SUM},  {0},
};
