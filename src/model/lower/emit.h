// The pieces that operators are made of. Each takes operands of any rank, folds where it can, and
// otherwise adds steps to the network.
#pragma once

#include "model/lower/operator.h"

// A flow that no step computes.
Operand emit_source(Lowering *lowering, FlowOrigin origin, const Array *array);
// Gives the node, which is unsupported, an output of that shape, so that later layers have theirs.
Operand emit_missing(Lowering *lowering, const Array *array);
Operand emit_scalar(Lowering *lowering, double value);
// A constant with one value throughout, and the shape and type of `like`.
Operand emit_filled(Lowering *lowering, const Array *like, double value);
// The same elements in another shape. It costs nothing until a step reads it.
Operand emit_reshape(Operand operand, const Shape *shape);
// A real copy, into a flow of its own.
Operand emit_copy(Lowering *lowering, Operand operand);
// A flow's values in another type. A constant has none until a step reads it.
Operand emit_convert(Lowering *lowering, Operand operand, DataType type);

// A step whose layouts are left open. Add its inputs, set its layer's fields, and finish it.
Step emit_begin(LayerKind kind);
// Adds the operand as the next input, in the tensor that its shape gives.
void emit_read(Lowering *lowering, Step *step, Operand operand);
// Gives up the open layouts of a step that has its inputs.
void emit_keep_plain(Step *step);
// The output has the shape of the layer's tensor.
Operand emit_finish(Lowering *lowering, Step *step);
// The operand as its flow has it, for a step that doesn't mind the shape.
Operand emit_as_stored(const Lowering *lowering, Operand operand);

Operand emit_activation(Lowering *lowering, Operand operand, ActivationFunction function, double m,
                        double n);
// Of two constants, into one with the shape and type of `like`.
Operand emit_fold(Lowering *lowering, Operand a, Operand b, FoldFunction function,
                  const Array *like);
// With broadcasting. The mode is one of eltwise's.
Operand emit_binary(Lowering *lowering, Operand a, Operand b, LayerMode mode);
// As that, in one layer that has the operands as they are.
Operand emit_eltwise(Lowering *lowering, Operand a, Operand b, LayerMode mode);
// A flow times a constant, or divided by one, whatever its size.
Operand emit_scale(Lowering *lowering, Operand operand, Operand constant, bool divides);
// Over the axes whose bit is set, which stay with size 1. The mode is max, avg or sum.
Operand emit_reduce(Lowering *lowering, Operand operand, uint32_t axes, LayerMode mode);
// The result's axis i is the operand's order[i].
Operand emit_transpose(Lowering *lowering, Operand operand, const int *order);
Operand emit_concat(Lowering *lowering, const Operand *parts, size_t count, int axis);
// The entries at those positions along an axis.
Operand emit_take(Lowering *lowering, Operand operand, int axis, const Stretches *stretches,
                  double fill);
// Repeats each entry along the axis, or with `whole`, the axis as a whole.
Operand emit_repeat(Lowering *lowering, Operand operand, int axis, int64_t times, bool whole);
// The operand with that axis as its second, and at most four in all.
Operand emit_around(Operand operand, int axis);
