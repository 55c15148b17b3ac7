// Picks entries along an axis, for slices and pads: each run of neighbours is cropped out, and the
// pieces are joined.
#include "model/lower/emit.h"

enum { MOST_PIECES = 64 };

// As in clDNN, a crop is a reorder that takes the rest of its input for padding.
static Operand crop(Lowering *lowering, Operand operand, int axis, int64_t first, int64_t count)
{
    Shape shape = operand.array.shape;
    if (count == shape.size[axis])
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

static Operand filler(Lowering *lowering, Operand operand, int axis, int64_t count, double value)
{
    operand.array.shape.size[axis] = count;
    return emit_filled(lowering, &operand.array.shape, value);
}

static int64_t run_length(const int64_t *positions, int64_t count)
{
    int64_t length = 1;
    while (length < count &&
           (positions[0] < 0 ? positions[length] < 0 : positions[length] == positions[0] + length))
        length++;
    return length;
}

// Whether the positions are every `step`th of the whole axis.
static bool is_strided(const int64_t *positions, int64_t count, int64_t size)
{
    int64_t step = size / count;
    bool strided = count > 1 && step > 1 && size % count == 0 && positions[0] >= 0;
    for (int64_t i = 0; strided && i < count; i++)
        strided = positions[i] == positions[0] + i * step;
    return strided;
}

static Operand take_strided(Lowering *lowering, Operand operand, int axis, int64_t first,
                            int64_t count)
{
    Shape shape = operand.array.shape;
    Shape split = {3,
                   {shape_span(&shape, 0, axis) * count, shape.size[axis] / count,
                    shape_span(&shape, axis + 1, shape.rank)}};
    shape.size[axis] = count;
    return emit_reshape(crop(lowering, emit_reshape(operand, &split), 1, first, 1), &shape);
}

static Operand take_runs(Lowering *lowering, Operand operand, int axis, const int64_t *positions,
                         int64_t count, double fill)
{
    Operand pieces[MOST_PIECES];
    size_t made = 0;
    for (int64_t done = 0, length = 0; done < count; done += length, made++) {
        if (made == MOST_PIECES)
            return lowering_unsupported(lowering, "it picks more than %d separate runs",
                                        MOST_PIECES);
        bool repeats = length == 1 && positions[done] == positions[done - 1];
        length = run_length(positions + done, count - done);
        if (repeats && length == 1)
            pieces[made] = pieces[made - 1];
        else if (positions[done] < 0)
            pieces[made] = filler(lowering, operand, axis, length, fill);
        else
            pieces[made] = crop(lowering, operand, axis, positions[done], length);
    }
    return emit_concat(lowering, pieces, made, axis);
}

Operand emit_take(Lowering *lowering, Operand operand, int axis, const int64_t *positions,
                  int64_t count, double fill)
{
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Array result = operand.array;
    result.shape.size[axis] = count;
    if (!count)
        return lowering_folded(lowering, array_allocate(lowering->pool, &result, lowering->error),
                               &result);
    if (operand.kind == OPERAND_CONSTANT) {
        bool ok = fold_take(lowering->pool, &operand.array, axis, positions, fill, &result,
                            lowering->error);
        return lowering_folded(lowering, ok, &result);
    }
    if (is_strided(positions, count, operand.array.shape.size[axis]))
        return take_strided(lowering, operand, axis, positions[0], count);
    return take_runs(lowering, operand, axis, positions, count, fill);
}
