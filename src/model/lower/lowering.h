// What an operator has to work with. An operator infers its outputs' shapes, and either folds
// constants or emits steps.
//
// Only the first failure is kept. After it the emit functions do nothing and return
// UNKNOWN_OPERAND, so an operator may chain them without checks.
#pragma once

#include "model/fold.h"
#include "model/network.h"

typedef enum { OPERAND_UNKNOWN, OPERAND_CONSTANT, OPERAND_FLOW } OperandKind;

// What is known of an edge.
typedef struct {
    OperandKind kind;
    Array array; // only the shape and the type, unless it is constant
    int flow;    // the same elements, perhaps in another shape
} Operand;

#define UNKNOWN_OPERAND ((Operand){OPERAND_UNKNOWN})

typedef enum {
    LOWERING_OK,
    LOWERING_UNSUPPORTED,
    LOWERING_REFUSED, // unsupported only with a batch or sizes that aren't the file's
    LOWERING_INVALID,
} LoweringState;

// An edge that is another with zeros around its rows and columns.
typedef struct {
    int node;
    Operand inner;
    Pair before, after;
} ZeroBorder;

typedef struct Lowering {
    Network *network;
    const Graph *graph;
    Operand *operands;     // by edge
    bool *deciding;        // by edge: see passes.h
    bool *on_host;         // likewise
    bool *angles;          // likewise
    bool *exact;           // likewise
    bool *masking;         // likewise
    Element *elements;     // likewise
    int *from_input;       // by edge: for a constant, an input that it comes from, counted from 1
    ZeroBorder *borders;   // by edge; `inner` is unknown for most
    const bool *f32_nodes; // by node: it computes in f32 in any network. May be NULL
    size_t most_steps;
    int64_t file_batch, batch; // the first input's, in the file and now
    bool resized;              // an input's other sizes differ from the file's
    int64_t *symbol_sizes;     // by number: what the inputs make it, or SIZE_DYNAMIC

    const struct Lowering *base; // see override.h; NULL where the inputs are the file's
    int64_t samples;             // of a batch that is overridden, here or in a base; otherwise 0
    const char **refusals;       // by node: why it was refused, or NULL

    const Node *node;
    bool mixed;  // see samples_follow
    Pool *pool;  // for what the node folds
    int variant; // the operator's
    // What the node computes in: the network's type, unless its operator needs f32 for values
    // on the way. Its inputs and its output are then converted.
    DataType type;
    // Where a node is lowered as another operator: the inputs that this one gets, or NULL.
    const Operand *substitutes;
    size_t substitute_count;
    LoweringState state;
    Error *error;
} Lowering;

Operand lowering_fail(Lowering *lowering, LoweringState state, const char *format, ...)
    PRINTF_LIKE(3, 4);
// The node is well formed, but we can't run it.
#define lowering_unsupported(lowering, ...) \
    lowering_fail(lowering, LOWERING_UNSUPPORTED, __VA_ARGS__)
// It would be wrong with this batch or these sizes.
#define lowering_refuse(lowering, ...) lowering_fail(lowering, LOWERING_REFUSED, __VA_ARGS__)
// The node is wrong, and the model with it.
#define lowering_invalid(lowering, ...) lowering_fail(lowering, LOWERING_INVALID, __VA_ARGS__)
// Takes the result of a call that was given lowering->error.
bool lowering_check(Lowering *lowering, bool ok);
bool lowering_check_shape(Lowering *lowering, const Shape *shape);
bool lowering_failed(const Lowering *lowering);
// The constant that a fold function has made, given what it returned.
Operand lowering_folded(Lowering *lowering, bool ok, const Array *result);

bool lowering_has_input(const Lowering *lowering, size_t position);
// The inputs that are of a kind.
size_t lowering_count_inputs(const Lowering *lowering, OperandKind kind);
// An input that the node has.
Operand lowering_input(const Lowering *lowering, size_t position);
// An input that must be constant, though its elements may be unknown. `role` names it in errors.
bool lowering_weights(Lowering *lowering, size_t position, const char *role, Array *array);
// Whether the input, a setting, is a constant whose elements are unknown.
bool lowering_lacks(const Lowering *lowering, size_t position);
// A setting that older opsets give as the attribute, and newer ones as the input. The array has no
// data when there is neither.
enum { NO_INPUT = 1000 };
bool lowering_setting(Lowering *lowering, const char *name, size_t position, Array *array);
// One that is a single number.
double lowering_real(Lowering *lowering, const char *name, size_t position, double fallback);
int64_t lowering_integer(Lowering *lowering, const char *name, size_t position, int64_t fallback);
// Call it before walking a setting of any size: many nodes may share a large one.
bool lowering_examine(Lowering *lowering, const Array *setting);

typedef struct {
    int count; // -1 when the setting is absent
    int64_t items[2 * MAX_RANK];
} IntegerList;

IntegerList lowering_list(Lowering *lowering, const char *name, size_t position);
// Counts a negative axis from the end. 0 after a failure.
int lowering_axis(Lowering *lowering, int64_t axis, int rank);
// A bit for each axis of the list.
uint32_t lowering_axes(Lowering *lowering, const IntegerList *list, int rank);
// What the file says of an output's shape, for the inputs in use. It may have dynamic sizes.
bool lowering_declared_shape(const Lowering *lowering, size_t output, Shape *shape);
// The type that the file gives, or implies for, the node's input or its first output.
Element lowering_input_element(const Lowering *lowering, size_t position);
Element lowering_output_element(const Lowering *lowering);
// Whether anything reads that output of the node.
bool lowering_is_read(const Lowering *lowering, size_t output);
// For an output after the first, or one whose shape is known although its node is unsupported.
void lowering_set_output(Lowering *lowering, size_t position, Operand operand);
