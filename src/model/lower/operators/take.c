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
    // Any other axis is reached by a change of shape, which needs the plain layout anyway.
    if (axis != 1 || shape.rank != AXIS_COUNT)
        emit_keep_plain(&step);
    Tensor *input = &step.layer.inputs[0];
    input->before[AXIS_F] = first;
    input->after[AXIS_F] = shape.size[axis] - first - count;
    input->size[AXIS_F] = shape.size[axis] = count;
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

// Crops, repeats of one entry and fills, which are then joined.
static Operand take_pieces(Lowering *lowering, Operand operand, int axis,
                           const Stretches *stretches, double fill)
{
    SCOPED Operand *pieces = xcalloc(stretches->count, sizeof *pieces);
    for (size_t i = 0; i < stretches->count; i++) {
        const Stretch *stretch = &stretches->items[i];
        Array piece = operand.array;
        piece.shape.size[axis] = stretch->count;
        int64_t copies = stretch->step ? 1 : stretch->count;
        if (stretch->first < 0)
            pieces[i] = emit_filled(lowering, &piece, fill);
        else
            pieces[i] = emit_repeat(
                lowering, crop(lowering, operand, axis, stretch->first, stretch->count / copies),
                axis, copies, false);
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

// A gather takes anything in one launch, but can't fill, and needs a list as long as the axis.
static bool takes_pieces(const Stretches *stretches, int64_t count)
{
    bool fills = false, simple = true;
    vector_each (stretch, stretches) {
        fills = fills || stretch->first < 0;
        simple = simple && (stretch->step == 0 || stretch->step == 1 || stretch->count == 1);
    }
    return simple && (fills || stretches->count == 1 || count > LARGEST_EXACT_INTEGER);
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
    if (operand.kind == OPERAND_FLOW && takes_pieces(stretches, result.shape.size[axis]))
        return take_pieces(lowering, operand, axis, stretches, fill);
    if (operand.kind == OPERAND_FLOW)
        return take_entries(lowering, operand, axis, stretches, result.shape.size[axis]);
    bool ok =
        fold_take(lowering->pool, &operand.array, axis, stretches, fill, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

Operand emit_crop(Lowering *lowering, Operand operand, int axis, int64_t first, int64_t count)
{
    if (count == operand.array.shape.size[axis])
        return operand;
    return emit_take(lowering, operand, axis, &(Stretches){&(Stretch){first, 1, count}, 1}, 0);
}
