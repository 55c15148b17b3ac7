#include "model/lower/lowering.h"

#include <inttypes.h>

Operand lowering_fail(Lowering *lowering, LoweringState state, const char *format, ...)
{
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    SCOPED Text message = {0};
    text_printf_arguments(&message, format);
    error_set(lowering->error, ERROR_INPUT, "%s", message.data);
    lowering->state = state;
    return UNKNOWN_OPERAND;
}

bool lowering_check(Lowering *lowering, bool ok)
{
    if (!ok && !lowering_failed(lowering))
        lowering->state = LOWERING_INVALID;
    return !lowering_failed(lowering);
}

bool lowering_check_shape(Lowering *lowering, const Shape *shape)
{
    return !lowering_failed(lowering) &&
           lowering_check(lowering, shape_check(shape, lowering->error));
}

bool lowering_failed(const Lowering *lowering)
{
    return lowering->state != LOWERING_OK;
}

Operand lowering_folded(Lowering *lowering, bool ok, const Array *result)
{
    return lowering_check(lowering, ok) ? (Operand){OPERAND_CONSTANT, *result} : UNKNOWN_OPERAND;
}

bool lowering_has_input(const Lowering *lowering, size_t position)
{
    if (lowering->substitutes)
        return position < lowering->substitute_count;
    const Positions *inputs = &lowering->node->inputs;
    return position < inputs->count && inputs->items[position] != NOWHERE;
}

Operand lowering_input(const Lowering *lowering, size_t position)
{
    if (lowering->substitutes)
        return lowering->substitutes[position];
    return lowering->operands[lowering->node->inputs.items[position]];
}

size_t lowering_count_inputs(const Lowering *lowering, OperandKind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < lowering->node->inputs.count; i++)
        count += lowering_has_input(lowering, i) && lowering_input(lowering, i).kind == kind;
    return count;
}

static const char *input_name(const Lowering *lowering, size_t position)
{
    return lowering->graph->edges.items[lowering->node->inputs.items[position]].name;
}

bool lowering_weights(Lowering *lowering, size_t position, const char *role, Array *array)
{
    Operand operand = lowering_input(lowering, position);
    *array = operand.array;
    if (operand.kind != OPERAND_CONSTANT) {
        lowering_unsupported(lowering, "it needs a constant for its %s, but '%s' is computed", role,
                             input_name(lowering, position));
    }
    return !lowering_failed(lowering);
}

bool lowering_lacks(const Lowering *lowering, size_t position)
{
    if (!lowering_has_input(lowering, position))
        return false;
    Operand operand = lowering_input(lowering, position);
    // Any other has its elements only in a run, whose layers must be those that were tuned.
    bool deciding = lowering->deciding[lowering->node->inputs.items[position]];
    return operand.kind == OPERAND_CONSTANT && !(operand.array.data && deciding);
}

bool lowering_setting(Lowering *lowering, const char *name, size_t position, Array *array)
{
    const Attribute *attribute = node_attribute(lowering->node, name);
    *array = attribute ? attribute->numbers : (Array){0};
    if (lowering_has_input(lowering, position) &&
        lowering_weights(lowering, position, name, array) && lowering_lacks(lowering, position)) {
        lowering_unsupported(lowering, "it takes its %s from '%s', whose value isn't known", name,
                             input_name(lowering, position));
    }
    return !lowering_failed(lowering);
}

// Whether the node gives the number.
static bool read_number(Lowering *lowering, const char *name, size_t position, Array *array)
{
    if (!lowering_setting(lowering, name, position, array) || !array->data)
        return false;
    if (array_count(array) > 1)
        lowering_invalid(lowering, "%s has %" PRId64 " values, not one", name, array_count(array));
    return array_count(array) == 1;
}

double lowering_real(Lowering *lowering, const char *name, size_t position, double fallback)
{
    Array array;
    return read_number(lowering, name, position, &array) ? array_real(&array, 0) : fallback;
}

int64_t lowering_integer(Lowering *lowering, const char *name, size_t position, int64_t fallback)
{
    Array array;
    return read_number(lowering, name, position, &array) ? array_integer(&array, 0) : fallback;
}

bool lowering_examine(Lowering *lowering, const Array *setting)
{
    Pool *pool = &lowering->network->deciding;
    return !lowering_failed(lowering) &&
           lowering_check(lowering, pool_spend(pool, array_bytes(setting), lowering->error));
}

IntegerList lowering_list(Lowering *lowering, const char *name, size_t position)
{
    IntegerList list = {-1};
    Array array;
    if (!lowering_setting(lowering, name, position, &array) || !array.data)
        return list;
    if (array_count(&array) > (int64_t)COUNT_OF(list.items)) {
        lowering_invalid(lowering, "%s has %" PRId64 " values", name, array_count(&array));
        return list;
    }
    for (list.count = 0; list.count < array_count(&array); list.count++)
        list.items[list.count] = array_integer(&array, list.count);
    return list;
}

int lowering_axis(Lowering *lowering, int64_t axis, int rank)
{
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    lowering_invalid(lowering, "there is no axis %" PRId64 " in a tensor of %d", axis, rank);
    return 0;
}

uint32_t lowering_axes(Lowering *lowering, const IntegerList *list, int rank)
{
    uint32_t axes = 0;
    for (int i = 0; i < list->count; i++)
        axes |= BIT(lowering_axis(lowering, list->items[i], rank));
    return axes;
}

// clang-format off
// Their output has the batch of their first input, where both have three axes or more.
static const char *const keeping_batch[] = {
    "AdaptiveAvgPool", "AdaptiveMaxPool", "AveragePool", "BinaryConvolution", "Conv", "ConvInteger",
    "ConvTranspose", "DeformableConvolution", "DeformConv", "GlobalLpPool", "GridSample",
    "Interpolate", "LpPool", "MaxPool", "MaxUnpool", "QLinearConv", "ReorgYolo", "Resize",
    "SpaceToDepth", "Upsample",
};
// clang-format on

// Whether the first size that the file gives an output is the batch. An unknown one may be any
// other length, such as that of a shape or of a list of boxes.
static bool starts_with_batch(const Lowering *lowering, const Shape *declared)
{
    if (!declared->rank || !lowering_has_input(lowering, 0) ||
        declared->size[0] != lowering->file_batch)
        return false;
    Operand input = lowering_input(lowering, 0);
    if (declared->size[0] != SIZE_DYNAMIC)
        return input.kind != OPERAND_CONSTANT;
    return declared->rank > 2 && input.array.shape.rank > 2 &&
           input.array.shape.size[0] == lowering->batch &&
           names_find(&(Names)NAMES("operator", keeping_batch), lowering->node->operation) >= 0;
}

bool lowering_declared_shape(const Lowering *lowering, size_t output, Shape *shape)
{
    const Positions *outputs = &lowering->node->outputs;
    if (output >= outputs->count || outputs->items[output] == NOWHERE || lowering->resized)
        return false;
    const Edge *edge = &lowering->graph->edges.items[outputs->items[output]];
    *shape = edge->array.shape;
    if (starts_with_batch(lowering, shape))
        shape->size[0] = lowering->batch;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->size[axis] == SIZE_DYNAMIC)
            shape->size[axis] = lowering->symbol_sizes[edge->symbols[axis]];
    return edge->shaped;
}

Element lowering_input_element(const Lowering *lowering, size_t position)
{
    return lowering->elements[lowering->node->inputs.items[position]];
}

Element lowering_output_element(const Lowering *lowering)
{
    return lowering_is_read(lowering, 0) ? lowering->elements[lowering->node->outputs.items[0]]
                                         : ELEMENT_OTHER;
}

bool lowering_is_read(const Lowering *lowering, size_t output)
{
    const Positions *outputs = &lowering->node->outputs;
    return output < outputs->count && outputs->items[output] != NOWHERE &&
           lowering->graph->edges.items[outputs->items[output]].read;
}

void lowering_set_output(Lowering *lowering, size_t position, Operand operand)
{
    const Positions *outputs = &lowering->node->outputs;
    if (position < outputs->count && outputs->items[position] != NOWHERE)
        lowering->operands[outputs->items[position]] = operand;
}
