// Element-wise arithmetic with broadcasting, and batch normalisation, which is some of it.
#include "model/lower/emit.h"
#include "model/magnitudes.h"

#include <math.h>

Operand emit_fold(Lowering *lowering, Operand a, Operand b, FoldFunction function,
                  const Array *like)
{
    Array result = *like;
    bool ok = !lowering_failed(lowering) &&
              fold_combine(lowering->pool, &a.array, &b.array, function, &result, lowering->error);
    return lowering_folded(lowering, ok, &result);
}

static bool broadcast(Lowering *lowering, const Operand *a, const Operand *b, Shape *shape)
{
    if (!shape_broadcast(&a->array.shape, &b->array.shape, shape)) {
        lowering_invalid(lowering, "%s and %s can't be broadcast", shape_text(&a->array.shape).text,
                         shape_text(&b->array.shape).text);
    }
    return lowering_check_shape(lowering, shape);
}

Operand emit_eltwise(Lowering *lowering, Operand a, Operand b, LayerMode mode)
{
    Shape shape;
    Operand operands[] = {a, b};
    if (!emit_align(lowering, operands, COUNT_OF(operands), &shape))
        return UNKNOWN_OPERAND;
    Step step = emit_begin(KIND_ELTWISE);
    emit_read(lowering, &step, operands[0]);
    emit_read(lowering, &step, operands[1]);
    step.layer.mode = mode;
    return emit_reshape(emit_finish(lowering, &step), &shape);
}

Operand emit_binary(Lowering *lowering, Operand a, Operand b, LayerMode mode)
{
    static const FoldFunction functions[MODE_COUNT] = {
        [MODE_SUM] = fold_add,    [MODE_SUB] = fold_subtract, [MODE_PROD] = fold_multiply,
        [MODE_DIV] = fold_divide, [MODE_MAX] = fold_max,      [MODE_MIN] = fold_min,
    };
    Shape shape;
    if (!broadcast(lowering, &a, &b, &shape))
        return UNKNOWN_OPERAND;
    Array result = {shape, a.array.integer && b.array.integer};
    if (a.kind == OPERAND_CONSTANT && b.kind == OPERAND_CONSTANT)
        return emit_fold(lowering, a, b, functions[mode], &result);
    if (!shape_count(&shape))
        return emit_filled(lowering, &result, 0);
    if (a.array.integer || b.array.integer) {
        bool divides = mode == MODE_DIV && result.integer;
        return EMIT_FORMULA(lowering, result.integer,
                            divides ? "quotient(in,in2)" : eltwise_formula_text(mode), a, b);
    }

    // Fusion looks for a sum or a product with a constant second.
    if (mode != MODE_SUB && mode != MODE_DIV && a.kind == OPERAND_CONSTANT) {
        Operand constant = a;
        a = b;
        b = constant;
    }
    if (b.kind == OPERAND_CONSTANT && (mode == MODE_PROD || mode == MODE_DIV))
        return emit_scale(lowering, a, b, mode == MODE_DIV);
    if (b.kind == OPERAND_CONSTANT && mode == MODE_SUB) {
        b = emit_fold(lowering, b, emit_scalar(lowering, -1), fold_multiply, &b.array);
        mode = MODE_SUM;
    }
    return emit_eltwise(lowering, a, b, mode);
}

// Before opset 7, an axis said where a smaller second operand lines up.
static Operand align_to_axis(Lowering *lowering, Operand operand, int rank)
{
    if (node_integer(lowering->node, "broadcast", 0) && node_attribute(lowering->node, "axis")) {
        int axis = lowering_axis(lowering, node_integer(lowering->node, "axis", 0), rank);
        while (axis + operand.array.shape.rank < rank)
            shape_append(&operand.array.shape, 1);
    }
    return operand;
}

static Operand combine(Lowering *lowering)
{
    // In f16, a partial sum may overflow although the result fits.
    if (lowering->variant == MODE_SUM && lowering_has_input(lowering, 2))
        lowering->type = TYPE_F32;
    Operand result = lowering_input(lowering, 0);
    for (size_t i = 1; lowering_has_input(lowering, i); i++) {
        Operand next =
            align_to_axis(lowering, lowering_input(lowering, i), result.array.shape.rank);
        result = emit_binary(lowering, result, next, lowering->variant);
    }
    return lowering->variant == MODE_MAX || lowering->variant == MODE_MIN
               ? result
               : emit_wrap(lowering, result);
}

// ONNX rounds a quotient of integers towards zero, and IR by default down.
static Operand divide(Lowering *lowering)
{
    Operand a = lowering_input(lowering, 0), b = lowering_input(lowering, 1);
    if (a.array.integer && b.array.integer && node_integer(lowering->node, "m_pythondiv", 0) &&
        lowering->graph->dialect == DIALECT_OPENVINO)
        return EMIT_FORMULA(lowering, true, "quotient(in-mod(in,in2),in2)", a, b);
    // A product with the reciprocal may fall just short of a whole quotient.
    if (!a.array.integer && b.kind == OPERAND_CONSTANT &&
        node_gives_any(lowering->node, lowering->exact))
        return EMIT_FORMULA(lowering, false, "in/in2", a,
                            align_to_axis(lowering, b, a.array.shape.rank));
    return combine(lowering);
}

static Operand average(Lowering *lowering)
{
    lowering->type = TYPE_F32; // for the sum
    Operand count = emit_scalar(lowering, (double)lowering->node->inputs.count);
    return emit_binary(lowering, combine(lowering), count, MODE_DIV);
}

static Operand negate(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    if (x.kind == OPERAND_FLOW && !x.array.integer)
        return emit_activation(lowering, x, ACT_LINEAR, -1, 0);
    return emit_wrap(lowering, EMIT_FORMULA(lowering, x.array.integer, "-in", x));
}

static double inverse_root(double value, double epsilon)
{
    return 1 / sqrt(value + epsilon);
}

// One of a batch normalisation's four lists, shaped to broadcast along the features.
static Operand statistic(Lowering *lowering, size_t position, const Shape *input)
{
    Operand operand = {OPERAND_CONSTANT};
    Shape *shape = &operand.array.shape;
    if (!lowering_weights(lowering, position, "statistics", &operand.array))
        return UNKNOWN_OPERAND;
    if (!shape->rank || shape->rank >= input->rank || shape->size[0] != input->size[1]) {
        return lowering_invalid(lowering, "its weights have the wrong size: %s, for an input of %s",
                                shape_text(shape).text, shape_text(input).text);
    }
    while (shape->rank < input->rank - 1)
        shape_append(shape, 1);
    return operand;
}

// Before opset 14, only asking for the statistics said so.
static bool is_training(const Node *node)
{
    bool training = node_integer(node, "training_mode", 0);
    for (size_t i = 1; i < node->outputs.count; i++)
        training = training || node->outputs.items[i] != NOWHERE;
    return training;
}

static Operand batch_normalization(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), lists[4];
    if (is_training(lowering->node))
        return lowering_unsupported(lowering, "it is in training mode");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i] = statistic(lowering, i + 1, &x.array.shape);
    if (lowering_failed(lowering))
        return UNKNOWN_OPERAND;
    Operand gamma = lists[0], beta = lists[1], mean = lists[2], variance = lists[3];
    Operand epsilon = emit_scalar(lowering, node_real(lowering->node, "epsilon", 1e-5));
    Operand scale = emit_fold(lowering, variance, epsilon, inverse_root, &variance.array);
    scale = emit_binary(lowering, scale, gamma, MODE_PROD);
    Operand offset = emit_binary(lowering, mean, scale, MODE_PROD);
    Operand shift = emit_binary(lowering, beta, offset, MODE_SUB);
    // A mean far from zero is taken off first, or the product would lose its digits, or overflow.
    Network *network = lowering->network;
    Magnitudes range = magnitudes_of(network, &offset.array);
    if (range.most > magnitudes_largest_shift(network->type) || !range.finite) {
        x = emit_binary(lowering, x, mean, MODE_SUB);
        shift = beta;
    }
    // The scales of dead features may be tiny, and are no reason for more layers.
    double most = magnitudes_of(network, &scale.array).most;
    bool fits = most >= magnitudes_of_type(network->type).least &&
                most <= magnitudes_of_type(network->type).most;
    x = fits && x.kind == OPERAND_FLOW ? emit_eltwise(lowering, x, scale, MODE_PROD)
                                       : emit_binary(lowering, x, scale, MODE_PROD);
    return emit_binary(lowering, x, shift, MODE_SUM);
}

const Operator arithmetic_operators[] = {
    {"Add", combine, "DD", "axis broadcast", MODE_SUM},
    {"BatchNormalization", batch_normalization, "DWWWW",
     "epsilon is_test momentum spatial training_mode"},
    {"Div", divide, "DD", "axis broadcast m_pythondiv", MODE_DIV},
    {"Max", combine, "D+", NULL, MODE_MAX},
    {"Mean", average, "D+", NULL, MODE_SUM},
    {"Min", combine, "D+", NULL, MODE_MIN},
    {"Mul", combine, "DD", "axis broadcast", MODE_PROD},
    {"Neg", negate, "D"},
    {"Sub", combine, "DD", "axis broadcast", MODE_SUB},
    {"Sum", combine, "D+", NULL, MODE_SUM},
    {0},
};
