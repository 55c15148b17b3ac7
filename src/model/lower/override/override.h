// Inputs whose shapes aren't the file's. An exporter writes the sizes that it saw into shapes,
// positions and constants, so the graph is also lowered as the file has it, as the base, and each
// node is compared with that. A lowering differs from its base in the batch or in other sizes,
// never in both.
#pragma once

#include "model/lower/lowering.h"

// The edge of the node's input, in the base. False if either doesn't know it.
bool override_base_input(const Lowering *lowering, size_t position, Operand *operand);
// Whether the node's input is a constant that differs from the base's, as far as is known.
bool override_changes_constant(const Lowering *lowering, size_t position);
// Refuses the node, which has its outputs, if they don't mean what they do in the base.
void override_check_node(Lowering *lowering);

// batch.c. A node must give each sample what it would give that sample in the file's batch.
bool batch_is_overridden(const Lowering *lowering);
void batch_check_node(Lowering *lowering);
// Turns the shape that a Reshape asks for into the one that keeps the samples apart.
void batch_adapt_shape(const Lowering *lowering, Shape *shape);
// For an output that no layer computes: takes the one axis that grew with the batch for its own.
void batch_locate_samples(Lowering *lowering, int edge);
// The shape that an output of a refused node should have had, if that is clear.
bool batch_expected_shape(const Lowering *lowering, int edge, Shape *shape);

// sizes.c. A node mustn't apply positions or sizes from the file to an axis that has changed.
void sizes_check_node(Lowering *lowering);
// For a slice of the node's first input, as in Python.
void sizes_check_range(Lowering *lowering, int axis, int64_t start, int64_t end, int64_t step);

// samples.c follows the samples of such a batch through the layers. Element i of a flow belongs to
// sample i / stride % samples, which no change of shape affects.

// The axis that tells the samples apart, or NOWHERE if they run across two.
int samples_find_axis(const Shape *shape, int64_t stride, int64_t samples);
// The stride in the step's output: 0 if no input has samples. Where an element would come from
// several samples, or from another's place, it sets the lowering's `mixed`.
int64_t samples_follow(Lowering *lowering, const Step *step);
