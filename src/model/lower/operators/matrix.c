// Matrix products: a fully connected layer where the second operand is one constant matrix.
#include "model/lower/emit.h"

static Operand swap_last_axes(Lowering *lowering, Operand operand)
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

// No layer multiplies two computed matrices, or a stack of them, so this forms every product and
// then sums them. That takes f32, as the sums within an fc do.
static Operand sum_of_products(Lowering *lowering, Operand a, Operand b)
{
    Shape *left = &a.array.shape, *right = &b.array.shape;
    if (left->rank == MAX_RANK || right->rank == MAX_RANK)
        lowering_unsupported(lowering, "its operands have too many axes");
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    lowering->type = TYPE_F32;
    shape_append(left, 1);
    shape_append(right, right->size[right->rank - 1]);
    right->size[right->rank - 2] = right->size[right->rank - 3];
    right->size[right->rank - 3] = 1;
    Shape shape;
    if (shape_broadcast(left, right, &shape) &&
        (!shape_check(&shape, IGNORE_ERROR) || shape_count(&shape) > LAYER_MAX_RUN_ELEMENTS))
        lowering_unsupported(lowering, "its second operand is not one constant matrix, and large");
    Operand products = emit_binary(lowering, a, b, MODE_PROD);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Operand sums = emit_reduce(lowering, products, BIT(shape.rank - 2), MODE_SUM);
    shape.size[shape.rank - 2] = shape.size[shape.rank - 1];
    shape.rank--;
    return emit_reshape(sums, &shape);
}

// Both have two axes or more.
static Operand multiply(Lowering *lowering, Operand a, Operand b, bool b_transposed)
{
    const Shape *left = &a.array.shape, *right = &b.array.shape;
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    if (left->size[left->rank - 1] != right->size[right->rank - (b_transposed ? 1 : 2)]) {
        return lowering_invalid(
            lowering, "its weights have the wrong size: %s%s, for an input of %s",
            shape_text(right).text, b_transposed ? " transposed" : "", shape_text(left).text);
    }
    if (!shape_count(left) || !shape_count(right))
        return lowering_unsupported(lowering, "it computes with an empty tensor");
    if (b.kind == OPERAND_CONSTANT && right->rank == 2 && !b.array.integer)
        return fully_connected(lowering, a, b_transposed ? b : swap_last_axes(lowering, b));
    return sum_of_products(lowering, a, b_transposed ? swap_last_axes(lowering, b) : b);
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
        a = swap_last_axes(lowering, a);
    if (column)
        shape_append(&b.array.shape, 1);
    Operand product =
        multiply(lowering, a, b, !column && node_integer(lowering->node, "transB", 0));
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
    {"MatMul", matmul, "DW", "transA transB"},
    {0},
};
