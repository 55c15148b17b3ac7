// Sizes other than the file's, apart from the batch. A setting that the graph works out from a
// shape follows them. One that it holds as a number may have been worked out from the old ones.
#include "model/lower/operator.h"
#include "model/lower/override/override.h"

#include <math.h>
#include <string.h>

typedef struct {
    Shape old, now;
} Change;

static bool is(const Lowering *lowering, const char *operation)
{
    return strcmp(lowering->node->operation, operation) == 0;
}

static bool changes(const Change *change, int axis)
{
    return change->old.size[axis] != change->now.size[axis];
}

// Whether the first input has another shape than in the base, while the settings are the same.
static bool find_change(const Lowering *lowering, Change *input)
{
    Operand base;
    if (batch_is_overridden(lowering) || !override_base_input(lowering, 0, &base) ||
        base.kind != OPERAND_FLOW)
        return false;
    for (size_t i = 1; i < lowering->node->inputs.count; i++)
        if (override_changes_constant(lowering, i))
            return false;
    *input = (Change){base.array.shape, lowering_input(lowering, 0).array.shape};
    return input->old.rank == input->now.rank && !shape_equal(&input->old, &input->now) &&
           shape_count(&input->old) && shape_count(&input->now);
}

static void refuse(Lowering *lowering, const Change *input, const char *what)
{
    lowering_refuse(lowering, "its %s exported for an input of %s, which is now %s", what,
                    shape_text(&input->old).text, shape_text(&input->now).text);
}

void sizes_check_range(Lowering *lowering, int axis, int64_t start, int64_t end, int64_t step)
{
    Change input;
    if (lowering_failed(lowering) || !find_change(lowering, &input) || !changes(&input, axis))
        return;
    int64_t old = input.old.size[axis], now = input.now.size[axis];
    // These hold for any size: a margin, the first entry, all but the first, every nth.
    bool open_end = end > old && end >= now, first_only = start == 0 && end == 1 && old > 1;
    bool relative = step < 0 ? (start < 0 || (start >= old && start >= now)) && end <= 0
                             : end < 0 || first_only || (open_end && (start <= 1 || start < step));
    if (!relative)
        refuse(lowering, &input, "bounds were");
}

// Whether the output's axes before `end` hold the same part of the input as in the base.
static bool cuts_alike(const Change *input, const Change *output, int end)
{
    int64_t old = shape_span(&output->old, 0, end), now = shape_span(&output->now, 0, end);
    for (int axis = 0; axis <= input->old.rank; axis++) {
        int64_t before = shape_span(&input->old, 0, axis);
        bool within =
            axis < input->old.rank && !changes(input, axis) && old < before * input->old.size[axis];
        int64_t before_now = shape_span(&input->now, 0, axis);
        if (old % before == 0 && (old == before || within) && now % before_now == 0 &&
            now / before_now == old / before)
            return true;
    }
    return false;
}

// Rows and columns that have been swapped join to the old size, and all after would pass.
static bool reshapes_alike(const Change *input, const Change *output)
{
    bool alike = !shape_equal(&output->old, &output->now);
    for (int end = 1; end < output->old.rank; end++)
        alike = alike && cuts_alike(input, output, end);
    return alike;
}

static bool gathers_alike(Lowering *lowering, const Change *input)
{
    int axis = lowering_axis(lowering, lowering_integer(lowering, "axis", 2, 0), input->now.rank);
    Array indices = lowering_input(lowering, 1).array;
    return !changes(input, axis) || lowering->from_input[lowering->node->inputs.items[1]] ||
           lowering_input(lowering, 1).kind == OPERAND_FLOW ||
           (indices.data && array_count(&indices) == 1 && array_integer(&indices, 0) <= 0);
}

// Exporters write a global pool as one whose window has the input's size.
static bool pooled_whole_axis(Lowering *lowering, const Change *input, const Change *output)
{
    IntegerList window = lowering_list(lowering, "kernel_shape", NO_INPUT);
    for (int i = 0, axis = 2; i < window.count; i++, axis++)
        if (changes(input, axis) && output->old.size[axis] == 1 &&
            window.items[i] == input->old.size[axis])
            return true;
    return false;
}

static bool keeps_old_size(const Change *input, const Change *output)
{
    for (int axis = 0; axis < input->old.rank; axis++)
        if (changes(input, axis) && !changes(output, axis))
            return true;
    return false;
}

// The ReduceSum that gives the edge its values, perhaps in another shape; or NULL.
static const Node *sum_behind(const Graph *graph, int edge)
{
    static const char *const passing[] = {"Cast",    "Flatten", "Identity",
                                          "Reshape", "Squeeze", "Unsqueeze"};
    while (edge != NOWHERE && graph->edges.items[edge].producer != NOWHERE) {
        const Node *node = &graph->nodes.items[graph->edges.items[edge].producer];
        if (names_find(&(Names)NAMES("operator", passing), node->operation) < 0)
            return strcmp(node->operation, "ReduceSum") == 0 ? node : NULL;
        edge = node->inputs.items[0];
    }
    return NULL;
}

// How many elements each of its results adds up, or 0.
static int64_t count_terms(const Lowering *lowering, const Node *sum)
{
    const Operand *in = &lowering->operands[sum->inputs.items[0]];
    const Operand *out = &lowering->operands[sum->outputs.items[0]];
    bool known =
        in->kind == OPERAND_FLOW && out->kind == OPERAND_FLOW && shape_count(&out->array.shape);
    return known ? shape_count(&in->array.shape) / shape_count(&out->array.shape) : 0;
}

// A mean or a variance that is written as a sum and a division has the old size in its constant.
static void check_mean(Lowering *lowering, size_t position)
{
    const Node *sum = sum_behind(lowering->graph, lowering->node->inputs.items[position]);
    Operand number = lowering_input(lowering, !position);
    if (!sum || number.kind != OPERAND_CONSTANT || !number.array.data ||
        array_count(&number.array) != 1 || override_changes_constant(lowering, !position))
        return;
    int64_t old = count_terms(lowering->base, sum), now = count_terms(lowering, sum);
    double value = array_real(&number.array, 0), divisor = is(lowering, "Div") ? value : 1 / value;
    for (int64_t count = old; old != now && count > 1 && count >= old - 1; count--)
        if (fabs(divisor / (double)count - 1) < 1e-3)
            lowering_refuse(lowering, "it divides by %g a sum of %ld elements, which now has %ld",
                            divisor, (long)old, (long)now);
}

void sizes_check_node(Lowering *lowering)
{
    if (is(lowering, "Div") || is(lowering, "Mul"))
        check_mean(lowering, 0);
    if (is(lowering, "Mul"))
        check_mean(lowering, 1);
    Change input;
    int edge = lowering->node->outputs.items[0];
    if (edge == NOWHERE || !find_change(lowering, &input) ||
        lowering->base->operands[edge].kind != OPERAND_FLOW)
        return;
    Change output = {lowering->base->operands[edge].array.shape,
                     lowering->operands[edge].array.shape};
    bool sizes_output =
        is(lowering, "Resize") || is(lowering, "Interpolate") || is(lowering, "ConvTranspose");
    if (output.old.rank != output.now.rank ||
        ((is(lowering, "Reshape") || is(lowering, "Flatten")) &&
         !reshapes_alike(&input, &output)) ||
        (sizes_output && keeps_old_size(&input, &output)))
        refuse(lowering, &input, "output's shape was");
    if (is(lowering, "Gather") && !gathers_alike(lowering, &input))
        refuse(lowering, &input, "indices were");
    if ((is(lowering, "AveragePool") || is(lowering, "MaxPool")) &&
        pooled_whole_axis(lowering, &input, &output))
        refuse(lowering, &input, "window, which covers a whole axis, was");
}
