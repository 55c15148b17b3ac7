// Padding in all its modes. Zeros around rows and columns are left for the next layer to absorb.
#include "model/lower/emit.h"

#include <inttypes.h>

enum { LARGEST_PAD = 1 << 20 };

typedef enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_SYMMETRIC, PAD_WRAP } PadMode;

typedef struct {
    PadMode mode;
    double value;
    int64_t before[MAX_RANK], after[MAX_RANK]; // negative to crop
} Padding;

static PadMode read_mode(Lowering *lowering)
{
    static const char *const modes[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
    static const Names names = NAMES("mode", modes);
    const Attribute *mode = node_attribute(lowering->node, "mode");
    int position = mode && mode->text ? names_require(&names, mode->text, lowering->error) : 0;
    return lowering_check(lowering, position >= 0) ? (PadMode)position : PAD_CONSTANT;
}

static int64_t wrap(int64_t position, int64_t period)
{
    return period ? (position % period + period) % period : 0;
}

// Where the value at a position comes from, or -1 for the constant.
static int64_t source_of(PadMode mode, int64_t position, int64_t size)
{
    if (position >= 0 && position < size)
        return position;
    if (mode == PAD_CONSTANT || !size)
        return -1;
    if (mode == PAD_EDGE)
        return position < 0 ? 0 : size - 1;
    if (mode == PAD_WRAP)
        return wrap(position, size);
    int64_t period = mode == PAD_REFLECT ? 2 * size - 2 : 2 * size;
    position = wrap(position, period);
    return position < size ? position : period - position - (mode == PAD_SYMMETRIC);
}

static Operand pad_axis(Lowering *lowering, Operand operand, int axis, const Padding *padding)
{
    int64_t before = padding->before[axis], after = padding->after[axis];
    int64_t size = operand.array.shape.size[axis];
    if (before < -size || after < -size || before > LARGEST_PAD || after > LARGEST_PAD ||
        size + before + after < 0) {
        return lowering_invalid(
            lowering, "an axis of %" PRId64 " can't be padded by %" PRId64 " and %" PRId64, size,
            before, after);
    }
    int64_t count = size + before + after;
    int64_t *positions = xcalloc((size_t)count + 1, sizeof *positions);
    for (int64_t i = 0; i < count; i++)
        positions[i] = source_of(padding->mode, i - before, size);
    Operand result = emit_take(lowering, operand, axis, positions, count, padding->value);
    free(positions);
    return result;
}

static void note_border(Lowering *lowering, Operand inner, const Padding *padding)
{
    int rank = inner.array.shape.rank;
    bool zeros = padding->mode == PAD_CONSTANT && padding->value == 0 && rank == 4;
    for (int axis = 0; axis < rank; axis++) {
        int64_t before = padding->before[axis], after = padding->after[axis];
        zeros = zeros && (axis < AXIS_Y ? !before && !after : before >= 0 && after >= 0);
    }
    if (!zeros)
        return;
    ZeroBorder border = {lowering->node->outputs.items[0],
                         (int)(lowering->node - lowering->graph->nodes.items),
                         inner,
                         {padding->before[AXIS_Y], padding->before[AXIS_X]},
                         {padding->after[AXIS_Y], padding->after[AXIS_X]}};
    vector_push(&lowering->borders, border);
}

static Operand apply(Lowering *lowering, const Padding *padding)
{
    Operand x = lowering_input(lowering, 0), result = x;
    for (int axis = 0; axis < x.array.shape.rank && !lowering_failed(lowering); axis++)
        if (padding->before[axis] || padding->after[axis])
            result = pad_axis(lowering, result, axis, padding);
    if (!lowering_failed(lowering))
        note_border(lowering, x, padding);
    return result;
}

static Operand pad(Lowering *lowering)
{
    int rank = lowering_input(lowering, 0).array.shape.rank;
    Padding padding = {read_mode(lowering)};
    IntegerList pads = lowering_list(lowering, "pads", 1),
                axes = lowering_list(lowering, "axes", 3);
    padding.value = lowering_real(lowering, "value", 2, 0);
    int count = axes.count < 0 ? rank : axes.count;
    if (pads.count != 2 * count)
        return lowering_invalid(lowering, "it needs %d pads, two for each axis", 2 * count);
    for (int i = 0; i < count; i++) {
        int axis = axes.count < 0 ? i : lowering_axis(lowering, axes.items[i], rank);
        padding.before[axis] = pads.items[i];
        padding.after[axis] = pads.items[count + i];
    }
    return apply(lowering, &padding);
}

// IR's, with a list for each side.
static Operand pad_sides(Lowering *lowering)
{
    int rank = lowering_input(lowering, 0).array.shape.rank;
    Padding padding = {read_mode(lowering)};
    IntegerList before = lowering_list(lowering, "pads_begin", 1);
    IntegerList after = lowering_list(lowering, "pads_end", 2);
    padding.value = lowering_real(lowering, "value", 3, 0);
    if (before.count != rank || after.count != rank)
        return lowering_invalid(lowering, "it needs %d pads on each side", rank);
    for (int axis = 0; axis < rank; axis++) {
        padding.before[axis] = before.items[axis];
        padding.after[axis] = after.items[axis];
    }
    return apply(lowering, &padding);
}

const Operator pad_operators[] = {
    {"Pad", pad, 1, 1},
    {"PadSides", pad_sides, 3, 1},
    {0},
};
