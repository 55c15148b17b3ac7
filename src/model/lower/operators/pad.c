// Padding in all its modes. Zeros around rows and columns are left for the next layer to absorb.
#include "model/lower/emit.h"

#include "base/number.h"

#include <inttypes.h>

// Each time that a pad goes round its axis again adds one.
enum { MOST_STRETCHES = 4096 };

typedef enum { PAD_CONSTANT, PAD_EDGE, PAD_REFLECT, PAD_SYMMETRIC, PAD_WRAP } PadMode;

typedef struct {
    PadMode mode;
    double value;
    int64_t before[MAX_RANK], after[MAX_RANK]; // negative to crop
} Padding;

#define MODES "mode=constant|edge|reflect|symmetric|wrap"

static PadMode read_mode(const Node *node)
{
    static const char *const modes[] = {"constant", "edge", "reflect", "symmetric", "wrap"};
    PadMode mode = PAD_WRAP;
    while (mode != PAD_CONSTANT && !node_says(node, "mode", modes[mode]))
        mode--;
    return mode;
}

// Where the values come from, from a position on, in an axis that is padded without end.
static Stretch stretch_from(PadMode mode, int64_t position, int64_t size)
{
    if (position >= 0 && position < size)
        return (Stretch){position, 1, size - position};
    int64_t outside = position < 0 ? -position : INT64_MAX;
    if (mode == PAD_CONSTANT || !size)
        return (Stretch){-1, 0, outside};
    if (mode == PAD_EDGE || size == 1)
        return (Stretch){position < 0 ? 0 : size - 1, 0, outside};
    int64_t period = mode == PAD_WRAP ? size : mode == PAD_REFLECT ? 2 * size - 2 : 2 * size;
    int64_t phase = (position % period + period) % period;
    if (phase < size)
        return (Stretch){phase, 1, size - phase};
    return (Stretch){period - phase - (mode == PAD_SYMMETRIC), -1, period - phase};
}

static Operand pad_axis(Lowering *lowering, Operand operand, int axis, const Padding *padding)
{
    int64_t before = padding->before[axis], after = padding->after[axis];
    int64_t size = operand.array.shape.size[axis], cropped = 0;
    // A constant can fill in for a crop of more than there is.
    int64_t least = padding->mode == PAD_CONSTANT ? -INT32_MAX : -size;
    if (before < least || after < least || before > INT32_MAX || after > INT32_MAX ||
        size + before + after < 0) {
        return lowering_invalid(
            lowering, "an axis of %" PRId64 " can't be padded by %" PRId64 " and %" PRId64, size,
            before, after);
    }
    int64_t position = -before, end = size + after;
    // ONNX Runtime crops first, so what is cut off at one end isn't there to pad the other with.
    if (lowering->graph->dialect == DIALECT_ONNX && padding->mode != PAD_CONSTANT) {
        cropped = max_i64(-before, 0);
        size = min_i64(size, end) - cropped;
    }
    SCOPED Stretches stretches = {0};
    for (; position < end && !lowering_failed(lowering);
         position += vector_last(&stretches)->count) {
        Stretch next = stretch_from(padding->mode, position - cropped, size);
        next.first += next.first < 0 ? 0 : cropped;
        next.count = min_i64(next.count, end - position);
        vector_push(&stretches, next);
        if (stretches.count > MOST_STRETCHES)
            lowering_unsupported(lowering, "its pads are many times the size of their axis");
    }
    return emit_take(lowering, operand, axis, &stretches, padding->value);
}

static void note_border(Lowering *lowering, Operand inner, const Padding *padding)
{
    int rank = inner.array.shape.rank;
    bool zeros = padding->mode == PAD_CONSTANT && padding->value == 0 && rank == 4;
    for (int axis = 0; axis < rank; axis++) {
        int64_t before = padding->before[axis], after = padding->after[axis];
        zeros = zeros && (axis < AXIS_Y ? !before && !after : before >= 0 && after >= 0);
    }
    if (!zeros || lowering->node->outputs.items[0] == NOWHERE)
        return;
    ZeroBorder border = {(int)(lowering->node - lowering->graph->nodes.items),
                         inner,
                         {padding->before[AXIS_Y], padding->before[AXIS_X]},
                         {padding->after[AXIS_Y], padding->after[AXIS_X]}};
    lowering->borders[lowering->node->outputs.items[0]] = border;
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
    Padding padding = {read_mode(lowering->node)};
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
    Padding padding = {read_mode(lowering->node)};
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
    {"Pad", pad, "Dsss", MODES " pads value"},
    {"PadSides", pad_sides, "DSSs", MODES},
    {0},
};
