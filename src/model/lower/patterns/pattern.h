// Operators that exporters spell out in several nodes. A pattern is matched backwards from its last
// node, and emits steps that read what its first does. The steps of the nodes in between are
// dropped later, unless something else reads them.
#pragma once

#include "model/lower/emit.h"

// Each returns whether the node ends its pattern, and then gives the node's output.
bool pattern_norm(Lowering *lowering, Operand *result);
// The second half of the last axis, negated, and then the first.
bool pattern_rotation(Lowering *lowering, Operand *result);
// From the product of queries and keys to that with the values: see attention/.
bool pattern_attention(Lowering *lowering, Operand *result);

// pattern.c has the rest. An edge may be NOWHERE, which matches nothing.

// The edge whose values this one only passes on, in the same or a wider type.
int pattern_source(const Lowering *lowering, int edge);
// The node that computes the edge's source, if it was lowered and is of that operation, or with
// NULL of any.
const Node *pattern_producer(const Lowering *lowering, int edge, const char *operation);
// The source of its input, or NOWHERE. The node may be NULL.
int pattern_input(const Lowering *lowering, const Node *node, size_t position);
// NaN unless the edge is one number that the file gives.
double pattern_number(const Lowering *lowering, int edge);
// Credits the steps from `first_step` on with the nodes between the source and the current one.
void pattern_claim_nodes(Lowering *lowering, int source, size_t first_step);
