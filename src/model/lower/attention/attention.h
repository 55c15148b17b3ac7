// Attention, which exporters write as one operator or spell out. Either becomes one layer.
#pragma once

#include "model/index_map.h"
#include "model/lower/patterns/pattern.h"

// emit_attention.c

typedef struct {
    Operand values; // unknown where there is no mask
    MaskUse use;
} ScoreMask;

// Finishes a step from emit_begin that has its settings. The operands have four axes.
Operand emit_attention(Lowering *lowering, Step *step, const Operand operands[3], ScoreMask mask);
// One mask that does what `first` does and then `second`. Where `second` hides a key, the score
// becomes `fill`, which must swallow any score that it is added to. Either may be absent.
ScoreMask mask_join(Lowering *lowering, ScoreMask first, ScoreMask second, double fill);
// Drops the keys outside a window around each query's position, which is its own plus `offset`, and
// those from `length` on. A side that is negative is open. The two are numbers, or one for each
// sample.
ScoreMask mask_of_positions(Lowering *lowering, int64_t queries, int64_t keys, Operand offset,
                            int64_t left, int64_t right, Operand length);
// Batch x tokens x features becomes batch x heads x tokens x depth, and back.
Operand emit_split_heads(Lowering *lowering, Operand operand, int64_t heads);
Operand emit_merge_heads(Lowering *lowering, Operand operand);
// Puts the node's input at `past`, if it has that, before the new keys or values.
Operand emit_after_past(Lowering *lowering, Operand operand, size_t past);
// The node's input with leading axes of size 1 up to four, or unknown if it has none.
Operand attention_input(Lowering *lowering, size_t position);
// A list with an entry for each sample, along the first of four axes.
Operand emit_per_sample(Operand list);

// traced_operand.c: an operand, as made from an earlier one by moves, repeats and one factor.

typedef struct {
    Operand source;
    IndexMap map;
    Shape shape;
    double factor;
} TracedOperand;

// Where the repeats along an axis may lie, so that the layer can do without them.
typedef enum { REPEATS_NONE, REPEATS_WHOLE, REPEATS_OUTSIDE, REPEATS_INSIDE } RepeatRule;

// Whether the node's output is its first input, at most in another shape.
bool traced_is_reshape(const Lowering *lowering, const Node *node);
// If the node multiplies or divides by a number that the file gives: its other input, or else
// NOWHERE.
int traced_scaling(const Lowering *lowering, const Node *node, double *factor);

// It looks back past up to `depth` nodes, and past products only if `scales`.
TracedOperand traced_operand(Lowering *lowering, int edge, int depth, bool scales);
bool traced_swap_last_axes(TracedOperand *traced);
// Broadcasts it to `whole`, takes that in the four axes of `stack`, and drops the repeats. Fails
// if one breaks its axis's rule.
bool traced_fit(TracedOperand *traced, const Shape *whole, const Shape *stack,
                const RepeatRule rules[AXIS_COUNT]);
// Of one that has no repeats; without the factor.
Operand traced_emit(Lowering *lowering, const TracedOperand *traced);

// score_pattern.c: the nodes from a product of queries and keys to the weights of the values.

enum { MOST_MASKS = 4, MOST_SCORE_NODES = 24 };

typedef struct {
    int edge;
    Shape scores; // as they are where it is applied
    MaskUse use;
    double fill;   // what a hidden score becomes by the softmax
    double factor; // that it is multiplied by on its way there
} FoundMask;

typedef struct {
    const Node *product;
    bool transposed[2]; // its operands
    double factor, softcap;
    int head_factors; // an edge that multiplies the product, one number for each matrix; or NOWHERE
    EmptyRow empty;
    FoundMask masks[MOST_MASKS]; // the last first
    int mask_count;
    int nodes[MOST_SCORE_NODES], node_count;
} ScorePattern;

// Whether the node is a MatMul, or an Einsum that does the same.
bool scores_is_product(const Lowering *lowering, const Node *node, bool transposed[2]);
bool scores_find_pattern(const Lowering *lowering, int weights, ScorePattern *pattern);
