// lower.c, and what it does around the operators, before the first node and after each.
#pragma once

#include "model/lower/lowering.h"

// lower.c: turns a graph's nodes into steps, one node after another.
// Fills a network that has only its graph. `f32_nodes` has a flag for each node, or is NULL. The
// other arguments are network_build's.
bool lower_graph(Network *network, const NetworkSettings *settings, const Array *given,
                 const bool *f32_nodes, Error *error);

// inputs.c: which of the graph's inputs carry data and which parameters, and their shapes.

// Sets the network's inputs and its type. The arguments are network_build's.
bool inputs_resolve(Network *network, const NetworkSettings *settings, const Array *given,
                    Error *error);
// If the lowering's inputs aren't the file's, gives a new base the file's batch, or where that is
// already so, the file's other sizes.
bool inputs_make_base(Lowering *lowering, Lowering *base);
// Gives them their operands.
void inputs_add_operands(Lowering *lowering);

// edge_uses.c: what each edge is needed for. Each gives a flag for each edge, which the caller
// frees.

// Whether it reaches an output as data, rather than only as weights or as a setting. The second
// operand of a product counts only with `operands_too`.
bool *edge_uses_data(const Graph *graph, bool operands_too);
// Whether some node can only take it, or what is folded from it, as a constant.
bool *edge_uses_on_host(const Graph *graph);
// Whether nodes read it only as the indices of a Gather, as an embedding does its tokens.
bool *edge_uses_indices(const Graph *graph);
// Whether a setting is folded from it, so that the layers can't be known without its elements. The
// inputs must have their operands.
bool *edge_uses_deciding(const Lowering *lowering);
// Whether it is rounded or compared, soon enough that its last digit decides a result.
bool *edge_uses_exact(const Graph *graph);
// Whether it goes into an attention's mask, and so must keep the lowest float apart from minus
// infinity. This one is in attention/mask_edges.c.
bool *edge_uses_masking(const Graph *graph, DataType type);
// What may be a decoder's past keys or values: new ones are put after it.
bool *edge_uses_past(const Graph *graph);
// Whether it is part of working out an angle, as of a position. In f16, 1000 radians are off by
// 0.25.
bool *edge_uses_angles(const Graph *graph);
// Not a flag: the type of each edge's elements, as far as integers' widths and truths go.
Element *edge_elements(const Graph *graph);
// For the graph as a whole: whether it casts data to a type of more range, and computes with that.
bool edge_uses_wider_than_f16(const Graph *graph);

// host_work.c: what the host works out from inputs that operators take as weights or as positions.
// The time of an inference leaves it out, so it is kept small, and listed.

// For a node that has its outputs. Lists it if the host did its work, and uploads the results to
// the device where the nodes after it can run there.
void host_work_finish_node(Lowering *lowering);

// operators/quantized_*.c: what turns a quantised model's float nodes into integer layers.

// Whether the node ends a dynamically quantised product, which is then lowered as a whole.
bool quantized_match_scaled_product(Lowering *lowering, Operand *result);
// Notes in the node's steps, from `first` on, whether their weights were dequantised from bytes.
void quantized_weights_find(Lowering *lowering, size_t first);

// unsupported_shapes.c: the shapes after a node that can't run, so that later layers can be tuned.

// Gives each output that has no operand yet whatever shape can be known without the node.
void unsupported_shapes_infer(Lowering *lowering);
