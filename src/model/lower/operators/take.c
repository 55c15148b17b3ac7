// Picks entries along an axis, for slices and pads: each stretch is cropped out, and the pieces
// are joined.
#include "model/lower/emit.h"

#include "base/number.h"

enum { MOST_PIECES = 64 };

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

// The axis is cut into blocks of one step, and each gives one entry. They must all fit.
static Operand crop_strided(Lowering *lowering, Operand operand, int axis, Stretch stretch)
{
    Shape shape = operand.array.shape;
    int64_t span = stretch.count * stretch.step;
    int64_t origin = min_i64(stretch.first, shape.size[axis] - span);
    Shape blocks = {3,
                    {shape_span(&shape, 0, axis) * stretch.count, stretch.step,
                     shape_span(&shape, axis + 1, shape.rank)}};
    operand = emit_reshape(crop(lowering, operand, axis, origin, span), &blocks);
    shape.size[axis] = stretch.count;
    return emit_reshape(crop(lowering, operand, 1, stretch.first - origin, 1), &shape);
}

// As much of the stretch as one piece can hold.
static Operand take_piece(Lowering *lowering, Operand operand, int axis, Stretch stretch,
                          double fill)
{
    int64_t *size = &operand.array.shape.size[axis];
    if (stretch.first < 0) {
        *size = stretch.count;
        return emit_filled(lowering, &operand.array, fill);
    }
    if (stretch.step == 1)
        return crop(lowering, operand, axis, stretch.first, stretch.count);
    stretch.count -= stretch.step > 1 && stretch.count > 1 && stretch.count * stretch.step > *size;
    if (stretch.step > 1 && stretch.count > 1)
        return crop_strided(lowering, operand, axis, stretch);
    Operand entry = crop(lowering, operand, axis, stretch.first, 1);
    return emit_repeat(lowering, entry, axis, stretch.step ? 1 : stretch.count, false);
}

static Operand take_pieces(Lowering *lowering, Operand operand, int axis,
                           const Stretches *stretches, double fill)
{
    Operand pieces[MOST_PIECES];
    size_t made = 0;
    vector_each (stretch, stretches) {
        for (Stretch rest = *stretch; rest.count && !lowering_failed(lowering); made++) {
            if (made == MOST_PIECES)
                return lowering_unsupported(lowering, "it picks more than %d separate runs",
                                            MOST_PIECES);
            pieces[made] = take_piece(lowering, operand, axis, rest, fill);
            int64_t taken = pieces[made].array.shape.size[axis];
            rest.first += taken * rest.step;
            rest.count -= taken;
        }
    }
    return lowering_failed(lowering) ? UNKNOWN_OPERAND : emit_concat(lowering, pieces, made, axis);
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
    if (operand.kind == OPERAND_FLOW)
        return take_pieces(lowering, operand, axis, stretches, fill);
    bool ok =
        fold_take(lowering->pool, &operand.array, axis, stretches, fill, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}
