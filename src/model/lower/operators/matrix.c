// Matrix products: a fully connected layer where the second operand is one constant matrix, and
// otherwise a matmul.
#include "model/lower/emit.h"

Operand emit_swap_last_axes(Lowering *lowering, Operand operand)
{
    int order[MAX_RANK], rank = operand.array.shape.rank;
    for (int i = 0; i < rank; i++)
        order[i] = i < rank - 2 ? i : 2 * rank - 3 - i;
    return emit_transpose(lowering, operand, order);
}

// `weights` has a row for each output.
static Operand fully_connected(Lowering *lowering, Operand a, Operand weights)
{
    Shape shape = a.array.shape;
    Shape rows = {2, {shape_span(&shape, 0, shape.rank - 1), shape.size[shape.rank - 1]}};
    // The layer flattens its input by itself, in any layout.
    Operand stored = emit_as_stored(lowering, a);
    bool flattened = a.kind == OPERAND_FLOW && stored.array.shape.size[0] == rows.size[0];
    Step step = emit_begin(KIND_FC);
    emit_read(lowering, &step, flattened ? stored : emit_reshape(a, &rows));
    step.weights = weights.array;
    step.layer.output.size[AXIS_F] = shape.size[shape.rank - 1] = weights.array.shape.size[0];
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

// A layer has two axes for the stack. Where more are left once those that broadcast alike are
// joined, an operand is repeated along the outermost. Both have one rank, and get four axes.
static void join_stacks(Lowering *lowering, Operand operands[2])
{
    while (operands[0].array.shape.rank > AXIS_COUNT && !lowering_failed(lowering)) {
        Shape old[] = {operands[0].array.shape, operands[1].array.shape};
        operands[0].array.shape.rank = operands[1].array.shape.rank = old[0].rank - 2;
        operands_join_axes(operands, 2);
        for (int i = 0; i < 2; i++)
            for (int axis = old[i].rank - 2; axis < old[i].rank; axis++)
                shape_append(&operands[i].array.shape, old[i].size[axis]);
        const int64_t *left = operands[0].array.shape.size, *right = operands[1].array.shape.size;
        int axis = left[0] == right[0], single = right[axis] == 1;
        if (operands[0].array.shape.rank > AXIS_COUNT)
            operands[single] =
                emit_repeat(lowering, operands[single], axis, left[axis] * right[axis], false);
    }
}

static Operand multiply_stacks(Lowering *lowering, Operand a, Operand b)
{
    Shape left = a.array.shape, right = b.array.shape, shape;
    left.size[left.rank - 1] = right.size[right.rank - 2] = 1;
    if (!shape_broadcast(&left, &right, &shape)) {
        return lowering_invalid(lowering, "the stacks of %s and %s can't be broadcast",
                                shape_text(&a.array.shape).text, shape_text(&b.array.shape).text);
    }
    if (!lowering_check_shape(lowering, &shape))
        return UNKNOWN_OPERAND;
    if (!array_count(&a.array) || !array_count(&b.array))
        return emit_filled(lowering, &(Array){shape, a.array.integer}, 0);
    Operand operands[] = {a, b};
    for (int i = 0; i < 2; i++)
        operands[i].array.shape = shape_widen(&operands[i].array.shape, shape.rank);
    join_stacks(lowering, operands);
    Step step = emit_begin(KIND_MATMUL);
    for (int i = 0; i < 2; i++) {
        operands[i].array.shape = shape_widen(&operands[i].array.shape, AXIS_COUNT);
        emit_read(lowering, &step, operands[i]);
    }
    emit_keep_plain(&step);
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

Operand emit_matmul(Lowering *lowering, Operand a, Operand b, bool b_transposed)
{
    Shape *left = &a.array.shape, *right = &b.array.shape;
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    if (left->size[left->rank - 1] != right->size[right->rank - (b_transposed ? 1 : 2)]) {
        return lowering_invalid(
            lowering, "its weights have the wrong size: %s%s, for an input of %s",
            shape_text(right).text, b_transposed ? " transposed" : "", shape_text(left).text);
    }
    if (shape_count(left) && shape_count(right) && b.kind == OPERAND_CONSTANT &&
        shape_span(right, 0, right->rank - 2) == 1 && !b.array.integer) {
        *left = shape_widen(left, left->rank > right->rank ? left->rank : right->rank);
        *right = shape_widen(right, 2);
        return fully_connected(lowering, a, b_transposed ? b : emit_swap_last_axes(lowering, b));
    }
    b = b_transposed ? emit_swap_last_axes(lowering, b) : b;
    return lowering_failed(lowering) ? UNKNOWN_OPERAND : multiply_stacks(lowering, a, b);
}

// As in NumPy, a vector is a row on the left and a column on the right, and then loses that axis.
static Operand matmul(Lowering *lowering)
{
    Operand a = lowering_input(lowering, 0), b = lowering_input(lowering, 1);
    if (!a.array.shape.rank || !b.array.shape.rank)
        return lowering_invalid(lowering, "an operand is a scalar");
    bool row = a.array.shape.rank == 1, column = b.array.shape.rank == 1;
    if (row)
        a.array.shape = shape_widen(&a.array.shape, 2);
    else if (node_integer(lowering->node, "transA", 0))
        a = emit_swap_last_axes(lowering, a);
    if (column)
        shape_append(&b.array.shape, 1);
    Operand product =
        emit_matmul(lowering, a, b, !column && node_integer(lowering->node, "transB", 0));
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Shape *shape = &product.array.shape;
    if (row)
        shape->size[shape->rank - 2] = shape->size[shape->rank - 1];
    shape->rank -= row + column;
    return product;
}

static Operand scaled(Lowering *lowering, Operand operand, const char *factor)
{
    double value = node_real(lowering->node, factor, 1);
    return value == 1 ? operand
                      : emit_binary(lowering, operand, emit_scalar(lowering, value), MODE_PROD);
}

// Fusion then moves alpha into the weights, and C into the bias.
static Operand gemm(Lowering *lowering)
{
    Operand product = scaled(lowering, matmul(lowering), "alpha");
    if (!lowering_has_input(lowering, 2) || node_real(lowering->node, "beta", 1) == 0)
        return product;
    Operand addend = scaled(lowering, lowering_input(lowering, 2), "beta");
    return emit_binary(lowering, product, addend, MODE_SUM);
}

const Operator matrix_operators[] = {
    {"Gemm", gemm, "DWw", "alpha beta broadcast transA transB"},
    {"MatMul", matmul, "DO", "transA transB"},
    {0},
};
