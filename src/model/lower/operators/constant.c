// Operators that make constants, and those that exporters apply only to shapes and weights.
#include "base/number.h"
#include "model/lower/emit.h"

#include <math.h>

static Operand constant(Lowering *lowering)
{
    if (lowering->node->attributes.count != 1)
        return lowering_invalid(lowering, "it needs one value");
    return (Operand){OPERAND_CONSTANT, lowering->node->attributes.items[0].numbers};
}

static Operand integers(Lowering *lowering, const int64_t *values, int count)
{
    Array list = array_list(lowering->pool, (size_t)count, true);
    for (int i = 0; i < count; i++)
        array_set_integer(&list, i, values[i]);
    return (Operand){OPERAND_CONSTANT, list};
}

static int bound(const Node *node, const char *name, int fallback, int rank)
{
    int64_t axis = node_integer(node, name, fallback);
    return (int)clamp_i64(axis < 0 ? axis + rank : axis, 0, rank);
}

static Operand shape_of(Lowering *lowering)
{
    Shape shape = lowering_input(lowering, 0).array.shape;
    int start = bound(lowering->node, "start", 0, shape.rank);
    int end = bound(lowering->node, "end", shape.rank, shape.rank);
    return integers(lowering, shape.size + start, end > start ? end - start : 0);
}

static Operand size_of(Lowering *lowering)
{
    Shape shape = lowering_input(lowering, 0).array.shape;
    return emit_reshape(integers(lowering, &(int64_t){shape_count(&shape)}, 1), &(Shape){0});
}

static bool read_shape(Lowering *lowering, size_t position, Shape *shape)
{
    IntegerList sizes = lowering_list(lowering, "shape", position);
    if (sizes.count > MAX_RANK)
        lowering_unsupported(lowering, "its output has more than %d axes", MAX_RANK);
    *shape = (Shape){0};
    for (int i = 0; i < sizes.count && i < MAX_RANK; i++)
        shape_append(shape, sizes.items[i]);
    return lowering_check_shape(lowering, shape);
}

static Operand spread(Lowering *lowering, const Array *array, const Shape *shape)
{
    Array result = {*shape, array->integer};
    bool ok = fold_expand(lowering->pool, array, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

static Operand constant_of_shape(Lowering *lowering)
{
    Shape shape;
    Array value;
    if (!read_shape(lowering, 0, &shape) || !lowering_setting(lowering, "value", NO_INPUT, &value))
        return UNKNOWN_OPERAND;
    if (!value.data || !array_count(&value))
        value = emit_scalar(lowering, 0).array;
    value.shape.rank = 0;
    return spread(lowering, &value, &shape);
}

static Operand expand(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    Shape wanted, shape;
    if (!read_shape(lowering, 1, &wanted))
        return UNKNOWN_OPERAND;
    if (x.kind == OPERAND_CONSTANT && shape_broadcast(&x.array.shape, &wanted, &shape))
        return spread(lowering, &x.array, &shape);
    // The rest adds -0, which changes nothing, along the axes that grow.
    Shape own = shape_widen(&x.array.shape, wanted.rank);
    for (int axis = 0; axis < wanted.rank; axis++)
        wanted.size[axis] = wanted.size[axis] == own.size[axis] ? 1 : wanted.size[axis];
    if (shape_count(&wanted) == 1 && shape_broadcast(&x.array.shape, &wanted, &shape))
        return emit_reshape(x, &shape);
    return emit_binary(lowering, x, emit_filled(lowering, &(Array){wanted, x.array.integer}, -0.0),
                       MODE_SUM);
}

static Operand range(Lowering *lowering)
{
    double start = lowering_real(lowering, "start", 0, 0);
    double limit = lowering_real(lowering, "limit", 1, 0);
    double delta = lowering_real(lowering, "delta", 2, 1);
    Array result = {.integer = lowering_input(lowering, 0).array.integer};
    if (node_attribute(lowering->node, "to"))
        result.integer = element_is_integer((Element)node_integer(lowering->node, "to", 0));
    if (result.integer)
        start = trunc(start), limit = trunc(limit), delta = trunc(delta);
    if (delta == 0)
        lowering_invalid(lowering, "its step is 0");
    shape_append(&result.shape, (int64_t)fmin(fmax(ceil((limit - start) / delta), 0), 0x1p40));
    bool ok =
        !lowering_failed(lowering) && array_allocate(lowering->pool, &result, lowering->error);
    for (int64_t i = 0; result.data && i < result.shape.size[0]; i++)
        array_set_real(&result, i, start + (double)i * delta);
    return lowering_folded(lowering, ok, &result);
}

// Of a list, as when a shape's sizes are multiplied.
static Operand reduce_product(Lowering *lowering)
{
    Array list;
    if (!lowering_setting(lowering, "factors", 0, &list) || list.shape.rank != 1)
        return lowering_unsupported(lowering, "it only folds a constant list");
    if (lowering_list(lowering, "axes", 1).count <= 0 &&
        node_integer(lowering->node, "noop_with_empty_axes", 0))
        return lowering_input(lowering, 0);
    if (!lowering_examine(lowering, &list))
        return UNKNOWN_OPERAND;
    Array result = array_list(lowering->pool, 1, list.integer);
    double product = 1;
    for (int64_t i = 0; i < array_count(&list); i++)
        product *= array_real(&list, i);
    array_set_real(&result, 0, product);
    result.shape.rank = node_integer(lowering->node, "keepdims", 1) != 0;
    return (Operand){OPERAND_CONSTANT, result};
}

const Operator constant_operators[] = {
    {"Constant", constant, "", "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", constant_of_shape, "S", "value"},
    // IR's third input counts only in another mode.
    {"Expand", expand, "DSw", "mode=numpy|bidirectional"},
    {"Range", range, "SSS", "stash_type to"},
    {"ReduceProd", reduce_product, "Ss", "axes keepdims noop_with_empty_axes"},
    {"Shape", shape_of, "M", "end start to"},
    {"Size", size_of, "M"},
    {0},
};
