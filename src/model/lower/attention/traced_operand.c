#include "model/lower/attention/attention.h"

#include <math.h>
#include <string.h>

bool traced_is_reshape(const Lowering *lowering, const Node *node)
{
    if (node->outputs.count != 1 || !node->inputs.count || node->inputs.items[0] == NOWHERE)
        return false;
    const Operand *input = &lowering->operands[node->inputs.items[0]];
    const Operand *output = &lowering->operands[node->outputs.items[0]];
    return input->kind == OPERAND_FLOW && input->flow == output->flow &&
           input->array.integer == output->array.integer;
}

int traced_scaling(const Lowering *lowering, const Node *node, double *factor)
{
    bool divides = strcmp(node->operation, "Div") == 0;
    if (!divides && strcmp(node->operation, "Mul") != 0)
        return NOWHERE;
    for (int side = divides; side < 2; side++) {
        double value = pattern_number(lowering, node->inputs.items[side]);
        if (isnormal(value)) {
            *factor = divides ? 1 / value : value;
            return node->inputs.items[!side];
        }
    }
    return NOWHERE;
}

static bool follow_node(Lowering *lowering, const Node *node, const Shape *shape,
                        TracedOperand *traced)
{
    if (strcmp(node->operation, "Transpose") != 0) {
        Shape both;
        return shape_broadcast(&traced->shape, shape, &both) && shape_equal(&both, shape) &&
               index_map_broadcast(&traced->map, &traced->shape, shape);
    }
    int order[MAX_RANK];
    Lowering earlier = *lowering;
    earlier.node = node;
    return transpose_order(&earlier, order) &&
           index_map_transpose(&traced->map, &traced->shape, order);
}

// NOLINTNEXTLINE(misc-no-recursion)
TracedOperand traced_operand(Lowering *lowering, int edge, int depth, bool scales)
{
    static const char *const moving[] = {"Expand", "Tile", "Transpose"};
    Operand own = lowering->operands[edge];
    TracedOperand plain = {own, index_map_dense(array_count(&own.array)), own.array.shape, 1};
    const Node *node = depth ? pattern_producer(lowering, edge, NULL) : NULL;
    if (!node)
        return plain;
    double factor = 1;
    int from = scales ? traced_scaling(lowering, node, &factor) : NOWHERE;
    bool moves = from == NOWHERE && !traced_is_reshape(lowering, node);
    if (moves && names_find(&(Names)NAMES("operator", moving), node->operation) < 0)
        return plain;
    from = from == NOWHERE ? node->inputs.items[0] : from;
    if (lowering->operands[from].kind != OPERAND_FLOW)
        return plain;
    TracedOperand traced = traced_operand(lowering, from, depth - 1, scales);
    if (moves && !follow_node(lowering, node, &plain.shape, &traced))
        return plain;
    traced.shape = plain.shape;
    traced.factor *= factor;
    return traced;
}

bool traced_swap_last_axes(TracedOperand *traced)
{
    Shape *shape = &traced->shape, old = *shape;
    int order[MAX_RANK];
    for (int i = 0; i < old.rank; i++) {
        order[i] = i < old.rank - 2 ? i : 2 * old.rank - 3 - i;
        shape->size[i] = old.size[order[i]];
    }
    return index_map_transpose(&traced->map, &old, order);
}

static bool allows_repeat(RepeatRule rule, const IndexMap *axis, int digit)
{
    return rule == REPEATS_OUTSIDE  ? digit == 0
           : rule == REPEATS_INSIDE ? digit == axis->count - 1
                                    : rule == REPEATS_WHOLE && axis->count == 1;
}

bool traced_fit(TracedOperand *traced, const Shape *whole, const Shape *stack,
                const RepeatRule rules[AXIS_COUNT])
{
    IndexMap axes[MAX_RANK];
    if (!shape_check(whole, IGNORE_ERROR) ||
        !index_map_broadcast(&traced->map, &traced->shape, whole) ||
        !index_map_split(&traced->map, stack, axes))
        return false;
    traced->map = (IndexMap){0};
    traced->shape = *stack;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        for (int i = 0; i < axes[axis].count; i++) {
            IndexDigit digit = axes[axis].digits[i];
            if (digit.stride)
                index_map_append(&traced->map, digit);
            else if (allows_repeat(rules[axis], &axes[axis], i))
                traced->shape.size[axis] /= digit.size;
            else
                return false;
        }
    }
    return traced->map.count <= MAX_RANK;
}

// The source's axes are the digits, by their strides.
Operand traced_emit(Lowering *lowering, const TracedOperand *traced)
{
    const IndexMap *map = &traced->map;
    Shape source = {map->count};
    int order[MAX_RANK] = {0};
    for (int i = 0; i < map->count; i++) {
        for (int other = 0; other < map->count; other++)
            order[i] += map->digits[other].stride > map->digits[i].stride;
        source.size[order[i]] = map->digits[i].size;
    }
    return emit_reshape(emit_transpose(lowering, emit_reshape(traced->source, &source), order),
                        &traced->shape);
}
