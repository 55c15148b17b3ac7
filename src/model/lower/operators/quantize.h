// quantize.c and quantized_weights.c, for the operators on quantised tensors. Between nodes, a
// tensor of 8 bits is a flow of floats that are whole numbers.
#pragma once

#include "model/lower/emit.h"

// A scale and a zero point, as two of a node's inputs give them.
typedef struct {
    Operand scale, zero; // 1 and 0 where the node has none
    Element element;     // of the quantised tensor; ELEMENT_OTHER if the file doesn't tell
    bool fixed;
    int64_t axis;  // along which a list of them applies
    int64_t block; // how many entries of the axis share one, or 0 for a plain list
} QuantizeInputs;

// `data` is the input that holds the quantised tensor. It and `scale` may be NO_INPUT.
QuantizeInputs quantize_inputs(const Lowering *lowering, const Node *node, size_t data,
                               size_t scale, size_t zero);
Operand emit_quantize(Lowering *lowering, Operand x, const QuantizeInputs *inputs);
Operand emit_dequantize(Lowering *lowering, Operand x, const QuantizeInputs *inputs);
// What an edge's elements are, as far as the file tells; otherwise ELEMENT_OTHER.
Element edge_element(const Graph *graph, int edge);
// The node that computes the edge, if it has that operation; otherwise NULL.
const Node *edge_producer(const Graph *graph, int edge, const char *operation);
// NOWHERE for an input that it lacks.
int node_input(const Node *node, size_t position);

// Tells the steps from `first` on, of which one has weights, that those were dequantised so, from
// a constant of that rank. `axis` is the constant's axis of output features.
void quantized_weights_note(Lowering *lowering, size_t first, const QuantizeInputs *inputs,
                            int rank, int axis);
