// A rotary embedding's concat(-x[..., half:], x[..., :half]), as one gather and a sign. The sign
// then joins the products and the sum that follow.
#include "model/lower/patterns/pattern.h"

#include <string.h>

static int operand_of_negation(const Lowering *lowering, int edge)
{
    const Node *product = pattern_producer(lowering, edge, "Mul");
    if (pattern_number(lowering, pattern_input(lowering, product, 1)) == -1)
        return pattern_input(lowering, product, 0);
    return pattern_input(lowering, pattern_producer(lowering, edge, "Neg"), 0);
}

// Where a slice of one axis starts, if it takes neighbours.
static double start_of(const Lowering *lowering, const Node *slice)
{
    int steps = pattern_input(lowering, slice, 4);
    bool neighbours = steps == NOWHERE || pattern_number(lowering, steps) == 1;
    return neighbours ? pattern_number(lowering, pattern_input(lowering, slice, 1)) : 0.5;
}

// The edge whose first or second half this one is, along the last axis; or NOWHERE.
static int whole_of(const Lowering *lowering, int edge, bool second)
{
    const Node *slice = pattern_producer(lowering, edge, "Slice"),
               *split = pattern_producer(lowering, edge, "Split");
    int whole = pattern_input(lowering, slice ? slice : split, 0);
    if (whole == NOWHERE)
        return NOWHERE;
    Shape doubled = lowering->operands[edge].array.shape;
    double half = (double)doubled.size[doubled.rank - 1];
    doubled.size[doubled.rank - 1] *= 2;
    double start = slice ? start_of(lowering, slice) : 0;
    bool placed = slice ? (second ? start == half || start == -half : start == 0)
                        : split->outputs.count == 2 && split->outputs.items[second] == edge;
    return placed && shape_equal(&doubled, &lowering->operands[whole].array.shape) ? whole
                                                                                   : NOWHERE;
}

bool pattern_rotation(Lowering *lowering, Operand *result)
{
    const Node *node = lowering->node;
    if (strcmp(node->operation, "Concat") != 0 || node->inputs.count != 2)
        return false;
    Shape first = lowering_input(lowering, 0).array.shape,
          second = lowering_input(lowering, 1).array.shape;
    int64_t axis = node_integer(node, "axis", 1);
    if (!first.rank || !shape_equal(&first, &second) || (axis != -1 && axis != first.rank - 1))
        return false;
    int negated = operand_of_negation(lowering, pattern_input(lowering, node, 0));
    if (negated == NOWHERE || lowering->operands[negated].array.shape.rank != first.rank)
        return false;
    int whole = whole_of(lowering, negated, true);
    if (whole == NOWHERE || whole != whole_of(lowering, pattern_input(lowering, node, 1), false) ||
        lowering->operands[whole].array.integer)
        return false;
    size_t first_step = lowering->network->steps.count;
    int64_t size = 2 * first.size[first.rank - 1];
    Rotation lists = emit_rotation(lowering, size, size, false);
    Operand partners =
        emit_gather(lowering, lowering->operands[whole], lists.partners, first.rank - 1, 0);
    pattern_claim_nodes(lowering, whole, first_step);
    *result = EMIT_FORMULA(lowering, false, "in*in2", partners, lists.signs);
    return true;
}
