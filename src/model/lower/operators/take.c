// Picks entries along an axis, for slices and pads: a run is cropped out, and anything else is
// gathered.
#include "model/lower/emit.h"

// As in clDNN, a crop is a reorder that takes the rest of its input for padding.
static Operand crop(Lowering *lowering, Operand operand, int axis, int64_t first, int64_t count)
{
    Shape shape = operand.array.shape;
    if (count == shape.size[axis] || lowering_failed(lowering))
        return operand;
    Step step = emit_begin(KIND_REORDER);
    emit_read(lowering, &step, emit_around(operand, axis));
    emit_keep_plain(&step);
    Tensor *input = &step.layer.inputs[0];
    input->before[AXIS_F] = first;
    input->after[AXIS_F] = shape.size[axis] - first - count;
    input->size[AXIS_F] = shape.size[axis] = count;
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

// Crops and fills, which are then joined.
static Operand take_pieces(Lowering *lowering, Operand operand, int axis,
                           const Stretches *stretches, double fill)
{
    SCOPED Operand *pieces = xcalloc(stretches->count, sizeof *pieces);
    for (size_t i = 0; i < stretches->count; i++) {
        const Stretch *stretch = &stretches->items[i];
        Array piece = operand.array;
        piece.shape.size[axis] = stretch->count;
        pieces[i] = stretch->first < 0
                        ? emit_filled(lowering, &piece, fill)
                        : crop(lowering, operand, axis, stretch->first, stretch->count);
    }
    return lowering_failed(lowering) ? UNKNOWN_OPERAND
                                     : emit_concat(lowering, pieces, stretches->count, axis);
}

static Operand take_entries(Lowering *lowering, Operand operand, int axis,
                            const Stretches *stretches, int64_t count)
{
    Operand positions = emit_list(lowering, count, true);
    int64_t filled = 0;
    vector_each (stretch, stretches)
        for (int64_t i = 0; positions.array.data && i < stretch->count; i++)
            array_set_integer(&positions.array, filled++, stretch->first + i * stretch->step);
    return emit_gather(lowering, operand, positions, axis, 0);
}

// Where there is a fill, the others are whole runs.
static bool takes_pieces(const Stretches *stretches)
{
    bool fills = false;
    vector_each (stretch, stretches)
        fills = fills || stretch->first < 0;
    return fills ||
           (stretches->count == 1 && (stretches->items->step == 1 || stretches->items->count == 1));
}

Operand emit_take(Lowering *lowering, Operand operand, int axis, const Stretches *stretches,
                  double fill)
{
    Array result = operand.array;
    result.shape.size[axis] = 0;
    vector_each (stretch, stretches)
        result.shape.size[axis] += stretch->count;
    if (!lowering_check_shape(lowering, &result.shape))
        return UNKNOWN_OPERAND;
    if (!array_count(&result))
        return emit_filled(lowering, &result, fill);
    if (operand.kind == OPERAND_FLOW && takes_pieces(stretches))
        return take_pieces(lowering, operand, axis, stretches, fill);
    if (operand.kind == OPERAND_FLOW)
        return take_entries(lowering, operand, axis, stretches, result.shape.size[axis]);
    bool ok =
        fold_take(lowering->pool, &operand.array, axis, stretches, fill, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}
