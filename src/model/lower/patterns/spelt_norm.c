// x / sqrt(mean(x²) + epsilon), where x may be centred first, and x / max(|x|, epsilon).
#include "model/lower/patterns/pattern.h"

#include <math.h>
#include <string.h>

typedef struct {
    int input; // an edge
    uint32_t axes;
    LayerMode mode;
    double epsilon;
} SpeltNorm;

// Each of these gives the operand, if the edge is that function of one; otherwise NOWHERE.

static int base_of_power(const Lowering *lowering, int edge, double exponent)
{
    const Node *power = pattern_producer(lowering, edge, "Pow");
    return pattern_number(lowering, pattern_input(lowering, power, 1)) == exponent
               ? pattern_input(lowering, power, 0)
               : NOWHERE;
}

static int operand_of(const Lowering *lowering, int edge, const char *operation, double exponent)
{
    const Node *node = pattern_producer(lowering, edge, operation);
    return node ? pattern_input(lowering, node, 0) : base_of_power(lowering, edge, exponent);
}

static int operand_of_square(const Lowering *lowering, int edge)
{
    const Node *product = pattern_producer(lowering, edge, "Mul");
    int first = pattern_input(lowering, product, 0);
    return product && first == pattern_input(lowering, product, 1)
               ? first
               : base_of_power(lowering, edge, 2);
}

static int operand_of_inverse_root(const Lowering *lowering, int edge)
{
    const Node *quotient = pattern_producer(lowering, edge, "Div");
    int root = pattern_number(lowering, pattern_input(lowering, quotient, 0)) == 1
                   ? pattern_input(lowering, quotient, 1)
                   : operand_of(lowering, edge, "Reciprocal", -1);
    return root == NOWHERE ? base_of_power(lowering, edge, -0.5)
                           : operand_of(lowering, root, "Sqrt", 0.5);
}

// Of a reduction that keeps its axes. Those must be the norm's, unless it has none yet.
static int operand_of_reduction(const Lowering *lowering, int edge, const char *operation,
                                SpeltNorm *norm)
{
    int input = pattern_input(lowering, pattern_producer(lowering, edge, operation), 0);
    if (input == NOWHERE)
        return NOWHERE;
    const Shape *from = &lowering->operands[input].array.shape,
                *to = &lowering->operands[edge].array.shape;
    uint32_t axes = 0;
    for (int axis = 0; axis < from->rank && from->rank == to->rank; axis++)
        axes |= from->size[axis] == to->size[axis] ? 0 : BIT(axis);
    norm->axes = norm->axes ? norm->axes : axes;
    return axes && axes == norm->axes ? input : NOWHERE;
}

static int operand_of_centring(const Lowering *lowering, int edge, SpeltNorm *norm)
{
    const Node *difference = pattern_producer(lowering, edge, "Sub");
    int x = pattern_input(lowering, difference, 0);
    return x == operand_of_reduction(lowering, pattern_input(lowering, difference, 1), "ReduceMean",
                                     norm)
               ? x
               : NOWHERE;
}

// mean(x²) - mean(x)²
static int operand_of_moments(const Lowering *lowering, int edge, SpeltNorm *norm)
{
    const Node *difference = pattern_producer(lowering, edge, "Sub");
    int x = operand_of_square(
        lowering,
        operand_of_reduction(lowering, pattern_input(lowering, difference, 0), "ReduceMean", norm));
    int mean = operand_of_square(lowering, pattern_input(lowering, difference, 1));
    return x == operand_of_reduction(lowering, mean, "ReduceMean", norm) ? x : NOWHERE;
}

// The node's other input, if one is a number, which becomes the epsilon. Otherwise the edge.
static int without_epsilon(const Lowering *lowering, int edge, const char *operation,
                           SpeltNorm *norm)
{
    const Node *node = pattern_producer(lowering, edge, operation);
    for (size_t i = 0; node && node->inputs.count == 2 && i < 2; i++) {
        double number = pattern_number(lowering, pattern_input(lowering, node, i));
        if (number >= 0 && isfinite(number)) {
            norm->epsilon = number;
            return pattern_input(lowering, node, !i);
        }
    }
    return edge;
}

static bool match_variance(const Lowering *lowering, int scaled, int variance, SpeltNorm *norm)
{
    *norm = (SpeltNorm){.mode = MODE_LAYER};
    variance = without_epsilon(lowering, variance, "Add", norm);
    int squared =
        operand_of_square(lowering, operand_of_reduction(lowering, variance, "ReduceMean", norm));
    int measured = squared == NOWHERE ? operand_of_moments(lowering, variance, norm)
                                      : operand_of_centring(lowering, squared, norm);
    norm->input = operand_of_centring(lowering, scaled, norm);
    if (measured != NOWHERE && measured == norm->input)
        return true;
    norm->input = scaled;
    norm->mode = MODE_RMS;
    return squared == scaled;
}

// As PyTorch's `normalize`.
static bool match_length(const Lowering *lowering, int scaled, int length, SpeltNorm *norm)
{
    *norm = (SpeltNorm){scaled, .mode = MODE_L2};
    const Node *spread = pattern_producer(lowering, length, "Expand");
    length = spread ? pattern_input(lowering, spread, 0) : length;
    const Node *clip = pattern_producer(lowering, length, "Clip");
    if (clip && pattern_input(lowering, clip, 2) == NOWHERE && !node_attribute(clip, "max")) {
        norm->epsilon =
            node_real(clip, "min", pattern_number(lowering, pattern_input(lowering, clip, 1)));
        length = pattern_input(lowering, clip, 0);
    } else {
        length = without_epsilon(lowering, length, "Max", norm);
    }
    bool usable = norm->epsilon == 0 || (norm->epsilon > 1e-18 && norm->epsilon < 1e18);
    norm->epsilon *= norm->epsilon;
    return usable && operand_of_reduction(lowering, length, "ReduceL2", norm) == scaled;
}

static bool match(const Lowering *lowering, SpeltNorm *norm)
{
    const Node *node = lowering->node;
    int inputs[] = {pattern_input(lowering, node, 0), pattern_input(lowering, node, 1)};
    if (strcmp(node->operation, "Div") == 0)
        return match_variance(lowering, inputs[0], operand_of(lowering, inputs[1], "Sqrt", 0.5),
                              norm) ||
               match_length(lowering, inputs[0], inputs[1], norm);
    for (int i = 0; i < 2 && strcmp(node->operation, "Mul") == 0; i++)
        if (match_variance(lowering, inputs[i], operand_of_inverse_root(lowering, inputs[!i]),
                           norm))
            return true;
    return false;
}

bool pattern_norm(Lowering *lowering, Operand *result)
{
    SpeltNorm norm;
    if (!match(lowering, &norm) || node_attribute(lowering->node, "axis"))
        return false;
    Operand x = lowering->operands[norm.input], a = lowering_input(lowering, 0),
            b = lowering_input(lowering, 1);
    Shape shape;
    if (x.kind != OPERAND_FLOW || x.array.integer ||
        !shape_broadcast(&a.array.shape, &b.array.shape, &shape) ||
        !shape_equal(&shape, &x.array.shape))
        return false;
    size_t first_step = lowering->network->steps.count;
    *result = emit_norm(lowering, x, norm.axes, norm.mode, norm.epsilon);
    pattern_claim_nodes(lowering, norm.input, first_step);
    return true;
}
