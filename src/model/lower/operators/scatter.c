// Scatters, as gathers: each output looks up the update that replaces it, if there is one. So no
// two work-items write one place, and of several updates the last counts.
#include "model/lower/emit.h"

enum { MOST_COMBINED_UPDATES = 256, MOST_COMPARISONS = 1 << 26 };

// Each has three axes, and updates go along the second.
typedef struct {
    Operand data, positions, updates;
} Scattering;

// For each entry of the data, its place among the data and the updates joined.
static Operand find_sources_now(Lowering *lowering, const Array *positions, int64_t size)
{
    const int64_t *sizes = positions->shape.size;
    Array sources = {{3, {sizes[0], size, sizes[2]}}, true};
    if (!positions->data)
        return (Operand){OPERAND_CONSTANT, sources};
    bool ok = pool_spend(lowering->pool, array_bytes(positions), lowering->error) &&
              array_allocate(lowering->pool, &sources, lowering->error);
    for (int64_t i = 0, count = array_count(&sources); sources.data && i < count; i++)
        array_set_integer(&sources, i, i / sizes[2] % size);
    for (int64_t i = 0, count = array_count(positions); sources.data && i < count; i++) {
        int64_t position = array_integer(positions, i), row = i / sizes[2];
        if (position < -size || position >= size)
            return lowering_invalid(lowering, "an index is outside its axis");
        position += position < 0 ? size : 0;
        array_set_integer(&sources, (row / sizes[1] * size + position) * sizes[2] + i % sizes[2],
                          size + row % sizes[1]);
    }
    return lowering_folded(lowering, ok, &sources);
}

// Compares each position with each entry. One outside the axis makes the sources NaN.
static Operand find_sources_later(Lowering *lowering, Operand positions, int64_t size)
{
    const int64_t *sizes = positions.array.shape.size;
    if (array_count(&positions.array) > MOST_COMPARISONS / size)
        return lowering_unsupported(lowering,
                                    "its indices are computed, and too many for its axis");
    Operand all = EMIT_FORMULA(
        lowering, true,
        "where(and(ge(in,-in4),lt(in,in4)),where(eq(mod(in,in4),in2),in3+in4,in2),nan)",
        emit_reshape(positions, &(Shape){4, {sizes[0], 1, sizes[1], sizes[2]}}),
        emit_positions(lowering, size, 1, 4), emit_positions(lowering, sizes[1], 2, 4),
        emit_scalar(lowering, (double)size));
    return emit_reshape(emit_reduce(lowering, all, BIT(2), MODE_MAX),
                        &(Shape){3, {sizes[0], size, sizes[2]}});
}

static const char *combination_of(const Node *node)
{
    return node_says(node, "reduction", "add") || node_says(node, "reduction", "sum")    ? "in+in2"
           : node_says(node, "reduction", "mul") || node_says(node, "reduction", "prod") ? "in*in2"
           : node_says(node, "reduction", "max") ? "max(in,in2)"
           : node_says(node, "reduction", "min") ? "min(in,in2)"
                                                 : NULL;
}

// One update after another.
static Operand combine_updates(Lowering *lowering, Scattering parts, const char *combination)
{
    Operand result = parts.data;
    int64_t size = result.array.shape.size[1], count = parts.updates.array.shape.size[1];
    if (count > MOST_COMBINED_UPDATES)
        return lowering_unsupported(lowering, "it combines more than %d updates along an axis",
                                    MOST_COMBINED_UPDATES);
    SCOPED char *text = xasprintf(
        "where(and(ge(in3,-in5),lt(in3,in5)),where(eq(mod(in3,in5),in4),%s,in),nan)", combination);
    Operand entries = emit_positions(lowering, size, 1, 3);
    for (int64_t i = 0; i < count && !lowering_failed(lowering); i++) {
        Operand update = emit_crop(lowering, parts.updates, 1, i, 1);
        Operand position = emit_crop(lowering, parts.positions, 1, i, 1);
        result = EMIT_FORMULA(lowering, result.array.integer, text, result, update, position,
                              entries, emit_scalar(lowering, (double)size));
    }
    return emit_wrap(lowering, result);
}

static Operand scatter(Lowering *lowering, Scattering parts)
{
    int64_t size = parts.data.array.shape.size[1];
    if (lowering_failed(lowering) || !array_count(&parts.updates.array) || !size)
        return parts.data;
    if (combination_of(lowering->node))
        return combine_updates(lowering, parts, combination_of(lowering->node));
    Operand sources = parts.positions.kind == OPERAND_CONSTANT
                          ? find_sources_now(lowering, &parts.positions.array, size)
                          : find_sources_later(lowering, parts.positions, size);
    Operand joined = emit_concat(lowering, (Operand[]){parts.data, parts.updates}, 2, 1);
    return emit_gather_along(lowering, joined, sources, 1);
}

static Operand scatter_tuples(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), tuples = lowering_input(lowering, 1),
            updates = lowering_input(lowering, 2);
    const Shape *input = &x.array.shape, *list = &tuples.array.shape;
    Operand positions = emit_flat_positions(lowering, tuples, input, 0);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    int length = (int)list->size[list->rank - 1];
    int64_t count = array_count(&positions.array), inner = shape_span(input, length, input->rank);
    if (!inner || array_count(&updates.array) / inner != count ||
        array_count(&updates.array) % inner)
        return lowering_invalid(lowering, "it needs an update for each index");
    Scattering parts = {emit_reshape(x, &(Shape){3, {1, shape_span(input, 0, length), inner}}),
                        emit_reshape(positions, &(Shape){3, {1, count, 1}}),
                        emit_reshape(updates, &(Shape){3, {1, count, inner}})};
    return emit_reshape(scatter(lowering, parts), input);
}

static Operand in_three_axes(Operand operand, int axis)
{
    const Shape *own = &operand.array.shape;
    return emit_reshape(operand, &(Shape){3,
                                          {shape_span(own, 0, axis), own->size[axis],
                                           shape_span(own, axis + 1, own->rank)}});
}

static Operand scatter_elements(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), positions = lowering_input(lowering, 1),
            updates = lowering_input(lowering, 2);
    Shape shape = x.array.shape, covered = positions.array.shape;
    int axis = lowering_axis(lowering, lowering_integer(lowering, "axis", 3, 0), shape.rank);
    if (!shape_equal(&covered, &updates.array.shape) || covered.rank != shape.rank ||
        !positions.array.integer)
        return lowering_invalid(lowering, "it needs an update for each index");
    if (!node_integer(lowering->node, "use_init_val", 1))
        return lowering_unsupported(lowering, "it leaves its input out of the reduction");
    // The indices may cover only a corner of the input. The rest is set aside, and joined again.
    Operand rests[MAX_RANK];
    for (int i = 0; i < shape.rank; i++) {
        int64_t part = i == axis ? shape.size[i] : covered.size[i];
        if (part > shape.size[i] || lowering_failed(lowering))
            return lowering_invalid(lowering, "its indices don't fit its input");
        rests[i] = emit_crop(lowering, x, i, part, shape.size[i] - part);
        x = emit_crop(lowering, x, i, 0, part);
    }
    Scattering parts = {in_three_axes(x, axis), in_three_axes(positions, axis),
                        in_three_axes(updates, axis)};
    x = emit_reshape(scatter(lowering, parts), &x.array.shape);
    for (int i = shape.rank; i--;)
        x = emit_concat(lowering, (Operand[]){x, rests[i]}, 2, i);
    return x;
}

// IR's, which replaces whole entries along an axis.
static Operand scatter_entries(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), positions = lowering_input(lowering, 1),
            updates = lowering_input(lowering, 2);
    int axis =
        lowering_axis(lowering, lowering_integer(lowering, "axis", 3, 0), x.array.shape.rank);
    Operand data = in_three_axes(x, axis);
    Shape shape = data.array.shape;
    shape.size[1] = array_count(&positions.array);
    if (!lowering_check_shape(lowering, &shape) ||
        shape_count(&shape) != array_count(&updates.array) || !positions.array.integer)
        return lowering_invalid(lowering, "it needs an update for each index");
    Scattering parts = {data, emit_reshape(positions, &(Shape){3, {1, shape.size[1], 1}}),
                        emit_reshape(updates, &shape)};
    return emit_reshape(scatter(lowering, parts), &x.array.shape);
}

#define REDUCTION "reduction=none|add|sum|mul|prod|max|min"

const Operator scatter_operators[] = {
    {"Scatter", scatter_elements, "DDD", "axis"},
    {"ScatterElements", scatter_elements, "DDDs", "axis use_init_val " REDUCTION},
    {"ScatterND", scatter_tuples, "DDD", REDUCTION},
    {"ScatterUpdate", scatter_entries, "DDDS"},
    {0},
};
