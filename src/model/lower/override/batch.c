// A batch other than the file's. samples.c shows that no layer mixes the samples; this shows that
// each sample meets the shapes and the constants that it does in the base.
#include "model/lower/operator.h"
#include "model/lower/override/override.h"

#include <inttypes.h>
#include <math.h>

// clang-format off
// They count axes from the last, if at all, so a leading one more changes nothing.
static const char *const ignoring_rank[] = {
    "Abs", "Add", "Cast", "Celu", "Clip", "Div", "Dropout", "Elu", "Gelu", "HardSigmoid",
    "HardSwish", "Identity", "LeakyRelu", "MatMul", "Max", "Mean", "Min", "Mish", "Mul", "Neg",
    "Reciprocal", "Relu", "Reshape", "Selu", "Sigmoid", "Softplus", "Softsign", "Sub", "Sum",
    "Swish", "Tanh", "ThresholdedRelu", "And", "Ceil", "Cos", "Equal", "Erf", "Exp", "Floor",
    "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Log", "Not", "Or", "Pow", "Round", "Sin",
    "Sqrt", "Where",
};
// Their settings decide nothing but the output's shape, which is checked.
static const char *const only_sizing[] = {"Expand", "Interpolate", "Reshape", "Resize", "Tile"};
static const char *const slicing[] = {"Slice", "StridedSlice"};
// clang-format on

enum { SLICE_ENDS = 2 };

#define IS_AMONG(node, operators) (names_find(&(Names)NAMES("", operators), (node)->operation) >= 0)

bool batch_is_overridden(const Lowering *lowering)
{
    return lowering->base && lowering->base->samples != lowering->samples;
}

// 0 for an edge that is the same for all samples. One sample has no stride of its own.
static int64_t stride_of(const Lowering *lowering, int edge)
{
    const Lowering *several = lowering->samples > 1 ? lowering : lowering->base;
    const Operand *operand = &several->operands[edge];
    return operand->kind == OPERAND_FLOW
               ? several->network->flows.items[operand->flow].sample_stride
               : 0;
}

// A size in the base, of the axis that has the samples, as it should be now.
static int64_t scale_size(const Lowering *lowering, int64_t size)
{
    return size / lowering->base->samples * lowering->samples;
}

// The axis in which alone the shapes differ, and as the batches do, or NOWHERE.
static int find_scaled_axis(const Lowering *lowering, const Shape *now, const Shape *base)
{
    for (int axis = 0; axis < base->rank; axis++) {
        Shape scaled = *base;
        scaled.size[axis] = scale_size(lowering, base->size[axis]);
        if (base->size[axis] % lowering->base->samples == 0 && shape_equal(&scaled, now))
            return axis;
    }
    return NOWHERE;
}

void batch_adapt_shape(const Lowering *lowering, Shape *shape)
{
    int output = lowering->node->outputs.items[0];
    if (!batch_is_overridden(lowering) || output == NOWHERE)
        return;
    const Operand *base = &lowering->base->operands[output];
    const Shape *old = &base->array.shape;
    int64_t stride = stride_of(lowering, lowering->node->inputs.items[0]);
    if (!stride || base->kind != OPERAND_FLOW || old->rank != shape->rank)
        return;
    // With one sample in the file, several axes may do. An axis of their own is best, and of those
    // the one that the node leaves open or sizes anew.
    int64_t samples = lowering->base->samples;
    int best = samples_find_axis(old, stride, samples);
    for (int axis = old->rank, best_is_open = false; axis--;) {
        bool open = shape->size[axis] != samples;
        if (old->size[axis] == samples && shape_span(old, axis + 1, old->rank) == stride &&
            (open || !best_is_open)) {
            best = axis;
            best_is_open = open;
        }
    }
    if (best == NOWHERE)
        return;
    *shape = *old;
    shape->size[best] = scale_size(lowering, old->size[best]);
}

void batch_locate_samples(Lowering *lowering, int edge)
{
    const Operand *now = &lowering->operands[edge];
    if (lowering->samples < 2 || now->kind != OPERAND_FLOW)
        return;
    const Shape *shape = &now->array.shape;
    int axis = shape->rank && shape->size[0] == lowering->samples ? 0 : NOWHERE;
    if (batch_is_overridden(lowering))
        axis = find_scaled_axis(lowering, shape, &lowering->base->operands[edge].array.shape);
    if (axis != NOWHERE) {
        lowering->network->flows.items[now->flow].sample_stride =
            shape_span(shape, axis, shape->rank) / lowering->samples;
    }
}

bool batch_expected_shape(const Lowering *lowering, int edge, Shape *shape)
{
    if (!batch_is_overridden(lowering))
        return false;
    const Operand *base = &lowering->base->operands[edge];
    *shape = base->array.shape;
    if (base->kind != OPERAND_FLOW || !shape->rank || shape->size[0] != lowering->base->samples)
        return false;
    shape->size[0] = lowering->samples;
    return true;
}

static void refuse(Lowering *lowering, const char *consequence)
{
    lowering_refuse(lowering, "it was exported for a batch of %" PRId64 ", and with %" PRId64 " %s",
                    lowering->base->samples, lowering->samples, consequence);
}

// Whether each element is the base's first along the axes whose sizes differ from `other`'s.
static bool repeats_base(const Array *array, const Shape *other, const Array *base)
{
    const Shape *shape = &array->shape;
    for (int64_t i = 0, count = array_count(array); i < count; i++) {
        int64_t place = 0, pitch = 1, rest = i;
        for (int axis = shape->rank; axis--; pitch *= base->shape.size[axis]) {
            place += shape->size[axis] == other->size[axis] ? rest % shape->size[axis] * pitch : 0;
            rest /= shape->size[axis];
        }
        double value = array_real(array, i), wanted = array_real(base, place);
        if (value != wanted && !(isnan(value) && isnan(wanted)))
            return false;
    }
    return true;
}

// As when a token is expanded to the batch. Elements that only a run works out are checked then.
static bool is_repeated(const Array *now, const Array *base)
{
    if (now->shape.rank != base->shape.rank || !array_count(base))
        return false;
    return !now->data || !base->data ||
           (repeats_base(now, &base->shape, base) && repeats_base(base, &now->shape, base));
}

static void check_input(Lowering *lowering, size_t position)
{
    const Node *node = lowering->node;
    Operand base;
    if (!override_base_input(lowering, position, &base))
        return;
    Operand now = lowering_input(lowering, position);
    if (now.array.shape.rank != base.array.shape.rank && !IS_AMONG(node, ignoring_rank))
        refuse(lowering, "its input has other axes");
    if (!override_changes_constant(lowering, position))
        return;
    bool harmless =
        operator_role(operator_find(node->operation), position) == ROLE_SETTING
            ? IS_AMONG(node, only_sizing) || (IS_AMONG(node, slicing) && position == SLICE_ENDS)
            : is_repeated(&now.array, &base.array);
    if (!harmless)
        refuse(lowering, "it would use other constants");
}

// A Squeeze that names no axes keeps a batch that it dropped in the base.
static bool gains_batch_axis(const Lowering *lowering, const Shape *now, const Shape *base)
{
    Shape wide = shape_widen(base, now->rank);
    wide.size[0] = lowering->samples;
    return lowering->base->samples == 1 && now->rank == base->rank + 1 && shape_equal(&wide, now);
}

static bool has_expected_shape(const Lowering *lowering, int edge)
{
    const Shape *now = &lowering->operands[edge].array.shape;
    const Shape *base = &lowering->base->operands[edge].array.shape;
    int64_t stride = stride_of(lowering, edge);
    if (!stride)
        return shape_equal(now, base);
    int axis = gains_batch_axis(lowering, now, base) ? 0 : find_scaled_axis(lowering, now, base);
    if (axis == NOWHERE)
        return false;
    // In an output of the model, each sample is one piece of the axis.
    int64_t span = shape_span(now, axis, now->rank), whole = stride * lowering->samples;
    bool placed = stride % shape_span(now, axis + 1, now->rank) == 0 && span % whole == 0;
    vector_each (output, &lowering->graph->outputs)
        placed = placed && (*output != edge || span == whole);
    return placed;
}

static void check_output(Lowering *lowering, int edge)
{
    const Operand *now = &lowering->operands[edge], *base = &lowering->base->operands[edge];
    bool follows_input = now->kind == OPERAND_FLOW || lowering->from_input[edge];
    if (!follows_input || !lowering->graph->edges.items[edge].read)
        return;
    if (base->kind == OPERAND_UNKNOWN) {
        refuse(lowering, "its output can't be checked");
    } else if (!has_expected_shape(lowering, edge)) {
        SCOPED char *consequence =
            xasprintf("its output of %s would become %s", shape_text(&base->array.shape).text,
                      shape_text(&now->array.shape).text);
        refuse(lowering, consequence);
    }
}

void batch_check_node(Lowering *lowering)
{
    const Node *node = lowering->node;
    bool on_device = false;
    vector_each (edge, &node->outputs) {
        if (*edge == NOWHERE)
            continue;
        check_output(lowering, *edge);
        const Operand *output = &lowering->operands[*edge];
        on_device = on_device || (output->kind == OPERAND_FLOW &&
                                  !lowering->network->flows.items[output->flow].from_host);
    }
    for (size_t i = 0; on_device && i < node->inputs.count; i++)
        check_input(lowering, i);
}
