// Activations. Those that no layer has are put together from the others.
#include "model/lower/emit.h"

#include <float.h>
#include <math.h>

// A clamp's bounds must be finite.
static float finite_float(double value)
{
    return (float)fmin(fmax(value, -FLT_MAX), FLT_MAX);
}

Operand emit_activation(Lowering *lowering, Operand operand, ActivationFunction function, double m,
                        double n)
{
    Step step = emit_begin(KIND_ACTIVATION);
    emit_read(lowering, &step, emit_as_stored(lowering, operand));
    if (isnan(m) || isnan(n))
        lowering_unsupported(lowering, "one of its settings is NaN");
    step.layer.activation = (Activation){function, finite_float(m), finite_float(n)};
    return emit_reshape(emit_finish(lowering, &step), &operand.array.shape);
}

static Operand activate(Lowering *lowering, double m, double n)
{
    return emit_activation(lowering, lowering_input(lowering, 0), lowering->variant, m, n);
}

static Operand plain(Lowering *lowering)
{
    return activate(lowering, 0, 0);
}

static Operand with_alpha(Lowering *lowering)
{
    double usual = lowering->variant == ACT_LEAKY ? 0.01 : 1;
    return activate(lowering, node_real(lowering->node, "alpha", usual), 0);
}

static Operand selu(Lowering *lowering)
{
    double alpha = lowering_real(lowering, "alpha", 1, 1.67326319217681884765625);
    return activate(lowering, alpha,
                    lowering_real(lowering, "gamma", 2, 1.05070102214813232421875));
}

static Operand hard_sigmoid(Lowering *lowering)
{
    double alpha = lowering_real(lowering, "alpha", 1, 0.2);
    return activate(lowering, alpha, lowering_real(lowering, "beta", 2, 0.5));
}

static bool has_bound(const Lowering *lowering, const char *name, size_t position)
{
    return node_attribute(lowering->node, name) || lowering_has_input(lowering, position);
}

// A bound that is left out is the largest float. One that is given as infinite lets infinity pass,
// which a clamp does only in f16.
static Operand clamp(Lowering *lowering, Operand x, double least, double most)
{
    bool open_below = least == -INFINITY && has_bound(lowering, "min", 1);
    bool open_above = most == INFINITY && has_bound(lowering, "max", 2);
    if ((!open_below && !open_above) || lowering->network->type == TYPE_F16)
        return activate(lowering, least, most);
    if (open_below && open_above)
        return x;
    if (open_above && least == 0)
        return emit_activation(lowering, x, ACT_RELU, 0, 0);
    Operand bound = emit_scalar(lowering, finite_float(open_above ? least : most));
    return emit_binary(lowering, x, bound, open_above ? MODE_MAX : MODE_MIN);
}

static Operand clip(Lowering *lowering)
{
    double least = lowering_real(lowering, "min", 1, -INFINITY);
    double most = lowering_real(lowering, "max", 2, INFINITY);
    Operand x = lowering_input(lowering, 0);
    if (x.kind == OPERAND_FLOW)
        return clamp(lowering, x, fold_min(least, most), most);
    // Exporters clip the pads that they work out from shapes.
    Operand raised = emit_fold(lowering, x, emit_scalar(lowering, least), fold_max, &x.array);
    return emit_fold(lowering, raised, emit_scalar(lowering, most), fold_min, &x.array);
}

static Operand linear(Lowering *lowering, Operand operand, double slope, double offset)
{
    return emit_activation(lowering, operand, ACT_LINEAR, slope, offset);
}

static Operand swish(Lowering *lowering)
{
    double slope = lowering_real(lowering, "alpha", 1, 1);
    if (slope == 1)
        return plain(lowering);
    Operand x = lowering_input(lowering, 0);
    Operand gate = emit_activation(lowering, linear(lowering, x, slope, 0), ACT_SIGMOID, 0, 0);
    return emit_binary(lowering, x, gate, MODE_PROD);
}

// The approximation is x sigmoid(2 sqrt(2 / pi) (x + 0.044715 x^3)).
static Operand gelu(Lowering *lowering)
{
    if (!node_says(lowering->node, "approximate", "tanh"))
        return plain(lowering);
    double scale = 2 * sqrt(2 / M_PI);
    Operand x = lowering_input(lowering, 0), square = emit_binary(lowering, x, x, MODE_PROD);
    Operand inner =
        emit_binary(lowering, x, linear(lowering, square, scale * 0.044715, scale), MODE_PROD);
    return emit_binary(lowering, x, emit_activation(lowering, inner, ACT_SIGMOID, 0, 0), MODE_PROD);
}

static Operand mish(Lowering *lowering)
{
    Operand gate = emit_activation(lowering, plain(lowering), ACT_TANH, 0, 0);
    return emit_binary(lowering, lowering_input(lowering, 0), gate, MODE_PROD);
}

static Operand softsign(Lowering *lowering)
{
    Operand divisor = linear(lowering, plain(lowering), 1, 1);
    return emit_binary(lowering, lowering_input(lowering, 0), divisor, MODE_DIV);
}

static Operand negative_part(Lowering *lowering, Operand x)
{
    return emit_binary(lowering, x, emit_scalar(lowering, 0), MODE_MIN);
}

static Operand celu(Lowering *lowering)
{
    double alpha = node_real(lowering->node, "alpha", 1);
    if (!(alpha > 0))
        return lowering_unsupported(lowering, "its alpha is not positive");
    Operand x = lowering_input(lowering, 0);
    if (alpha >= 1)
        return emit_activation(lowering, linear(lowering, x, 1 / alpha, 0), ACT_SELU, 1, alpha);
    // A positive x over alpha could overflow, so it takes another way.
    Operand below = linear(lowering, negative_part(lowering, x), 1 / alpha, 0);
    below = emit_activation(lowering, below, ACT_SELU, 1, alpha);
    return emit_binary(lowering, emit_activation(lowering, x, ACT_RELU, 0, 0), below, MODE_SUM);
}

// A slope this steep turns any positive difference of normal floats into 1.
static Operand thresholded_relu(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    double alpha = node_real(lowering->node, "alpha", 1);
    Operand excess = linear(lowering, x, 1, -alpha);
    Operand gate = emit_activation(lowering, excess, ACT_HARD_SIGMOID, 0x1p126, 0);
    // Minus infinity times a closed gate would be NaN.
    Operand raised = emit_binary(lowering, x, emit_scalar(lowering, fmin(alpha - 1, 0)), MODE_MAX);
    return emit_binary(lowering, raised, gate, MODE_PROD);
}

// The least and the greatest of the slopes, where those are known.
static bool find_range(Lowering *lowering, double *least, double *most)
{
    Operand slopes = lowering_input(lowering, 1);
    *least = INFINITY;
    *most = -INFINITY;
    if (slopes.kind != OPERAND_CONSTANT || lowering_lacks(lowering, 1) ||
        !lowering_examine(lowering, &slopes.array))
        return false;
    for (int64_t i = 0, count = array_count(&slopes.array); i < count; i++) {
        *least = fmin(*least, array_real(&slopes.array, i));
        *most = fmax(*most, array_real(&slopes.array, i));
    }
    return *least <= *most;
}

static bool has_zero(const Array *array)
{
    for (int64_t i = 0, count = array_count(array); i < count; i++)
        if (array_real(array, i) == 0)
            return true;
    return false;
}

static Operand prelu(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0), slope = lowering_input(lowering, 1);
    Shape *shape = &slope.array.shape;
    bool per_feature = lowering->graph->opset < 7 || lowering->graph->dialect == DIALECT_OPENVINO;
    if (per_feature && shape->rank == 1 && x.array.shape.rank > 1 &&
        shape->size[0] == x.array.shape.size[1]) {
        while (shape->rank < x.array.shape.rank - 1)
            shape_append(shape, 1);
    }
    double least, most;
    bool known = find_range(lowering, &least, &most);
    if (known && least == most)
        return emit_activation(lowering, x, ACT_LEAKY, least, 0);
    // A slope of 0 would turn infinity into NaN.
    if (known && most <= 1 && !has_zero(&slope.array))
        return emit_binary(lowering, x, emit_binary(lowering, x, slope, MODE_PROD), MODE_MAX);
    Operand below = emit_binary(lowering, negative_part(lowering, x), slope, MODE_PROD);
    return emit_binary(lowering, emit_activation(lowering, x, ACT_RELU, 0, 0), below, MODE_SUM);
}

const Operator activation_operators[] = {
    {"Abs", plain, "D", NULL, ACT_ABS},
    {"Celu", celu, "D", "alpha"},
    {"Clip", clip, "Dss", "min max", ACT_CLAMP},
    {"Elu", with_alpha, "D", "alpha", ACT_ELU},
    {"Gelu", gelu, "D", "approximate=none|erf|tanh", ACT_GELU},
    {"HardSigmoid", hard_sigmoid, "Dss", "alpha beta", ACT_HARD_SIGMOID},
    {"HardSwish", plain, "D", NULL, ACT_HARD_SWISH},
    {"LeakyRelu", with_alpha, "D", "alpha", ACT_LEAKY},
    {"Mish", mish, "D", NULL, ACT_SOFTPLUS},
    {"PRelu", prelu, "DS"},
    {"Relu", plain, "D", NULL, ACT_RELU},
    {"Selu", selu, "Dss", "alpha gamma", ACT_SELU},
    {"Sigmoid", plain, "D", NULL, ACT_SIGMOID},
    {"Softplus", plain, "D", NULL, ACT_SOFTPLUS},
    {"Softsign", softsign, "D", NULL, ACT_ABS},
    {"Swish", swish, "Ds", "alpha", ACT_SWISH},
    {"Tanh", plain, "D", NULL, ACT_TANH},
    {"ThresholdedRelu", thresholded_relu, "D", "alpha"},
    {0},
};
