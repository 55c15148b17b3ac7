// The operators that we have, and what a node of each may hold.
#pragma once

#include "model/lower/lowering.h"

typedef enum {
    ROLE_NONE = 0,
    ROLE_DATA = 'D',
    ROLE_WEIGHTS = 'W',
    ROLE_OPERAND = 'O',  // of a product: weights, unless they come from a stack of matrices
    ROLE_SETTING = 'S',  // its values decide which layers there are: a shape, an axis, a bound
    ROLE_MEASURED = 'M', // only its shape counts
} Role;

typedef struct {
    const char *name;
    // Returns the first output.
    Operand (*lower)(Lowering *lowering);
    // A role for each input, in lower case if it is optional. A + repeats the last.
    const char *inputs;
    // All that it knows, in either dialect and any opset, with spaces between. One that holds a
    // word rather than numbers lists the words: "axis mode=edge|wrap". A * stands for any text.
    const char *attributes;
    int variant; // tells operators that share a function apart
} Operator;

// Each is ended by one without a name.
extern const Operator activation_operators[], arithmetic_operators[], arrange_operators[],
    cast_operators[], constant_operators[], convolution_operators[], attention_operators[],
    microsoft_attention_operators[], einsum_operators[], enlarge_operators[], matrix_operators[],
    pad_operators[], pool_operators[], reduce_operators[], reshape_operators[], resize_operators[],
    function_operators[], gather_operators[], grid_sample_operators[], norm_operators[],
    rotary_operators[], scatter_operators[], top_k_operators[], slice_operators[],
    fake_quantize_operators[], quantize_operators[], quantized_operators[];

// NULL for an operation that we lack.
const Operator *operator_find(const char *name);
// Every input of a NULL operator is data.
Role operator_role(const Operator *row, size_t position);
// Fails for a node that lacks an input, or has anything that the operator would pass over.
bool operator_check(const Operator *row, Lowering *lowering);
