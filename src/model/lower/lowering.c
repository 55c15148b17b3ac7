#include "model/lower/lowering.h"

#include <inttypes.h>
#include <string.h>

const Operator *lowering_find_operator(const char *name)
{
    static const Operator *const tables[] = {
        activation_operators, arithmetic_operators, arrange_operators, constant_operators,
        enlarge_operators,    matrix_operators,     pad_operators,     reduce_operators,
        reshape_operators,    slice_operators,      window_operators,
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Operator *row = tables[i]; row->name; row++)
            if (strcmp(row->name, name) == 0)
                return row;
    return NULL;
}

PRINTF_LIKE(3, 0)
static void fail(Lowering *lowering, LoweringState state, const char *format, va_list arguments)
{
    if (lowering_failed(lowering))
        return;
    Text message = {0};
    text_vprintf(&message, format, arguments);
    error_set(lowering->error, ERROR_INPUT, "%s", message.data);
    text_free(&message);
    lowering->state = state;
}

Operand lowering_unsupported(Lowering *lowering, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(lowering, LOWERING_UNSUPPORTED, format, arguments);
    va_end(arguments);
    return UNKNOWN_OPERAND;
}

Operand lowering_invalid(Lowering *lowering, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(lowering, LOWERING_INVALID, format, arguments);
    va_end(arguments);
    return UNKNOWN_OPERAND;
}

bool lowering_check(Lowering *lowering, bool ok)
{
    if (!ok && !lowering_failed(lowering))
        lowering->state = LOWERING_INVALID;
    return !lowering_failed(lowering);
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
    const Positions *inputs = &lowering->node->inputs;
    return position < inputs->count && inputs->items[position] != NOWHERE;
}

Operand lowering_input(const Lowering *lowering, size_t position)
{
    return lowering->operands[lowering->node->inputs.items[position]];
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
    return operand.kind == OPERAND_CONSTANT && !operand.array.data;
}

bool lowering_setting(Lowering *lowering, const char *name, size_t position, Array *array)
{
    const Attribute *attribute = node_attribute(lowering->node, name);
    *array = attribute ? attribute->numbers : (Array){0};
    if (lowering_has_input(lowering, position) &&
        lowering_weights(lowering, position, name, array) && !array->data) {
        lowering_unsupported(lowering, "it takes its %s from '%s', whose value isn't known", name,
                             input_name(lowering, position));
    }
    return !lowering_failed(lowering);
}

double lowering_real(Lowering *lowering, const char *name, size_t position, double fallback)
{
    Array array;
    bool given = lowering_setting(lowering, name, position, &array) && array.data;
    return given && array_count(&array) ? array_real(&array, 0) : fallback;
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

bool lowering_declared_shape(const Lowering *lowering, size_t output, Shape *shape)
{
    const Positions *outputs = &lowering->node->outputs;
    if (output >= outputs->count || outputs->items[output] == NOWHERE || lowering->resized)
        return false;
    const Edge *edge = &lowering->graph->edges.items[outputs->items[output]];
    *shape = edge->array.shape;
    bool from_data =
        lowering_has_input(lowering, 0) && lowering_input(lowering, 0).kind != OPERAND_CONSTANT;
    if (shape->rank && from_data && shape->size[0] == lowering->file_batch)
        shape->size[0] = lowering->batch;
    return edge->shaped;
}

void lowering_set_output(Lowering *lowering, size_t position, Operand operand)
{
    const Positions *outputs = &lowering->node->outputs;
    if (position < outputs->count && outputs->items[position] != NOWHERE)
        lowering->operands[outputs->items[position]] = operand;
}
