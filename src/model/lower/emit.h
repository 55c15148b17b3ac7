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
// A flow's values in another type. A constant has none until a step reads it, and integers stay
// i32.
Operand emit_convert(Lowering *lowering, Operand operand, DataType type);

// A step whose layouts are left open. Add its inputs, set its layer's fields, and finish it.
Step emit_begin(LayerKind kind);
// Adds the operand as the next input, in the tensor that its shape gives.
void emit_read(Lowering *lowering, Step *step, Operand operand);
// As that, for a flow that has the type, or a constant that is to have it.
void emit_read_as(Lowering *lowering, Step *step, Operand operand, DataType type);
// Gives up the open layouts of a step that has its inputs.
void emit_keep_plain(Step *step);
// The output has the shape of the layer's tensor.
Operand emit_finish(Lowering *lowering, Step *step);
// As that, but the host computes a step whose inputs are all constants.
Operand emit_finish_or_fold(Lowering *lowering, Step *step);
// The operand as its flow has it, for a step that doesn't mind the shape.
Operand emit_as_stored(const Lowering *lowering, Operand operand);

// A list of `count` zeros for the caller to fill, if it has data.
Operand emit_list(Lowering *lowering, int64_t count, bool integer);
// 0, 1, 2 and so on, along one axis of a shape of that rank.
Operand emit_positions(Lowering *lowering, int64_t count, int axis, int rank);

// Joins neighbouring axes along which the operands, which have one rank, broadcast alike.
void operands_join_axes(Operand *operands, size_t count);
// Gives the operands of an element-wise step shapes that a layer can broadcast, and the result's.
bool emit_align(Lowering *lowering, Operand *operands, size_t count, Shape *shape);
// With broadcasting: `text` is a chain's expr, and has an operand for each of its inputs.
Operand emit_formula(Lowering *lowering, const char *text, const Operand *operands, size_t count,
                     bool integer);
#define EMIT_FORMULA(lowering, integer, text, ...)         \
    emit_formula(lowering, text, (Operand[]){__VA_ARGS__}, \
                 sizeof((Operand[]){__VA_ARGS__}) / sizeof(Operand), integer)
// For an integer result of the node: wraps it round, if its type has fewer than 32 bits.
Operand emit_wrap(Lowering *lowering, Operand operand);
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
// The same as one pixel_shuffle, if the transpose is that. Otherwise it returns false.
bool emit_as_pixel_shuffle(Lowering *lowering, Operand *operand, const int *order);
Operand emit_swap_last_axes(Lowering *lowering, Operand operand);
// That order, for a Transpose node.
bool transpose_order(Lowering *lowering, int order[MAX_RANK]);
// As in NumPy, of operands with two axes or more.
Operand emit_matmul(Lowering *lowering, Operand a, Operand b, bool b_transposed);
// The labels of each of an Einsum's inputs, and then the output's.
Strings einsum_parts(const Node *node);
Operand emit_concat(Lowering *lowering, const Operand *parts, size_t count, int axis);
// The entries at those positions along an axis.
Operand emit_take(Lowering *lowering, Operand operand, int axis, const Stretches *stretches,
                  double fill);
// So many neighbours, from `first` on.
Operand emit_crop(Lowering *lowering, Operand operand, int axis, int64_t first, int64_t count);
// ONNX's Gather. The first `batch_axes` of the two go together.
Operand emit_gather(Lowering *lowering, Operand data, Operand positions, int axis, int batch_axes);
// One entry for each position. The two have one rank, and are broadcast along the other axes.
Operand emit_gather_along(Lowering *lowering, Operand data, Operand positions, int axis);
// Turns tuples of positions, along the axes from `first` on, into positions in those axes joined.
// A tuple that lies outside gives one that does too.
Operand emit_flat_positions(Lowering *lowering, Operand tuples, const Shape *input, int first);
Operand emit_cumsum(Lowering *lowering, Operand operand, int axis, bool exclusive, bool reverse);
// Over the axes whose bit is set. The mode is one of norm's.
Operand emit_norm(Lowering *lowering, Operand operand, uint32_t axes, LayerMode mode,
                  double epsilon);
// For each feature of a rotary embedding: the one that it mixes with, that one's sign, and which
// angle they take. The features after the first `rotated` have zeros.
typedef struct {
    Operand partners, signs, angles;
} Rotation;
Rotation emit_rotation(Lowering *lowering, int64_t size, int64_t rotated, bool interleaved);
// Of an operand with four axes, by tables that have an entry for each feature.
Operand emit_rotated(Lowering *lowering, Operand operand, const Rotation *lists, Operand cosines,
                     Operand sines);
// Repeats each entry along the axis, or with `whole`, the axis as a whole.
Operand emit_repeat(Lowering *lowering, Operand operand, int axis, int64_t times, bool whole);
// The operand with that axis as its second, and at most four in all.
Operand emit_around(Operand operand, int axis);
