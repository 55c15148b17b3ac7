// Operators that leave the elements where they are. They make no step.
#include "model/lower/emit.h"
#include "model/lower/override/override.h"

// Fills in the one dynamic size, if there is one, and checks that the elements fit.
static Operand reshape_to(Lowering *lowering, Operand x, Shape shape)
{
    int64_t count = array_count(&x.array), *open = NULL;
    ShapeText asked = shape_text(&shape);
    for (int axis = 0; axis < shape.rank && !open; axis++)
        open = shape.size[axis] == SIZE_DYNAMIC ? &shape.size[axis] : NULL;
    if (open)
        *open = 1;
    if (!lowering_check_shape(lowering, &shape))
        return UNKNOWN_OPERAND;
    if (open && shape_count(&shape))
        *open = count / shape_count(&shape);
    if (shape_count(&shape) != count) {
        return lowering_invalid(lowering, "%s can't be reshaped to %s",
                                shape_text(&x.array.shape).text, asked.text);
    }
    return emit_reshape(x, &shape);
}

// Where the second input's value is unknown, the file may still say what comes out.
static bool take_declared(Lowering *lowering, Operand *result)
{
    Shape shape;
    if (!lowering_lacks(lowering, 1) || !lowering_declared_shape(lowering, 0, &shape))
        return false;
    batch_adapt_shape(lowering, &shape);
    int dynamic = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        dynamic += shape.size[axis] == SIZE_DYNAMIC;
    if (dynamic <= 1)
        *result = reshape_to(lowering, *result, shape);
    return dynamic <= 1;
}

static bool check_axes(Lowering *lowering, int rank)
{
    if (rank > MAX_RANK)
        lowering_unsupported(lowering, "its output has more than %d axes", MAX_RANK);
    return !lowering_failed(lowering);
}

static Operand reshape(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    if (take_declared(lowering, &x))
        return x;
    IntegerList sizes = lowering_list(lowering, "shape", 1);
    if (!check_axes(lowering, sizes.count))
        return UNKNOWN_OPERAND;
    const Shape *input = &x.array.shape;
    bool zero_copies = !node_integer(lowering->node, "allowzero", 0);
    Shape shape = {0};
    for (int axis = 0; axis < sizes.count; axis++) {
        bool copies = zero_copies && !sizes.items[axis] && axis < input->rank;
        shape_append(&shape, copies ? input->size[axis] : sizes.items[axis]);
    }
    batch_adapt_shape(lowering, &shape);
    return reshape_to(lowering, x, shape);
}

static Operand flatten(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    const Shape *input = &x.array.shape;
    int64_t given = node_integer(lowering->node, "axis", 1);
    int axis = given == input->rank ? input->rank : lowering_axis(lowering, given, input->rank);
    Shape shape = {2, {shape_span(input, 0, axis), shape_span(input, axis, input->rank)}};
    return reshape_to(lowering, x, shape);
}

static Operand squeeze(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    if (take_declared(lowering, &x))
        return x;
    const Shape *input = &x.array.shape;
    IntegerList list = lowering_list(lowering, "axes", 1);
    uint32_t axes = lowering_axes(lowering, &list, input->rank);
    Shape shape = {0};
    // OpenVINO passes over a listed axis whose size isn't 1, and ONNX refuses it.
    bool strict = lowering->graph->dialect == DIALECT_ONNX;
    for (int axis = 0; axis < input->rank; axis++) {
        bool listed = axes & BIT(axis), single = input->size[axis] == 1;
        if (!(list.count > 0 ? listed && (single || strict) : single))
            shape_append(&shape, input->size[axis]);
    }
    return reshape_to(lowering, x, shape);
}

static Operand unsqueeze(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    if (take_declared(lowering, &x))
        return x;
    IntegerList list = lowering_list(lowering, "axes", 1);
    int rank = x.array.shape.rank + list.count;
    if (!check_axes(lowering, rank))
        return UNKNOWN_OPERAND;
    uint32_t axes = lowering_axes(lowering, &list, rank);
    if (__builtin_popcount(axes) != list.count)
        return lowering_invalid(lowering, "its axes are missing, or one is there twice");
    Shape shape = {0};
    for (int axis = 0, taken = 0; axis < rank; axis++)
        shape_append(&shape, axes & BIT(axis) ? 1 : x.array.shape.size[taken++]);
    return reshape_to(lowering, x, shape);
}

static Operand identity(Lowering *lowering)
{
    return lowering_input(lowering, 0);
}

static Operand dropout(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    bool drops = !lowering_lacks(lowering, 2) &&
                 lowering_real(lowering, "training_mode", 2, 0) != 0 &&
                 lowering_real(lowering, "ratio", 1, 0.5) != 0;
    if (drops)
        return lowering_unsupported(lowering, "it is in training mode");
    if (lowering->node->outputs.count > 1)
        lowering_set_output(lowering, 1, emit_filled(lowering, &(Array){x.array.shape, true}, 1));
    return x;
}

const Operator reshape_operators[] = {
    {"Dropout", dropout, "Dss", "is_test ratio seed"},
    {"Flatten", flatten, "D", "axis"},
    {"Identity", identity, "D"},
    {"Reshape", reshape, "Ds", "allowzero shape"},
    {"Squeeze", squeeze, "Ds", "allow_axis_skip axes"},
    {"Unsqueeze", unsqueeze, "Ds", "axes"},
    {0},
};
