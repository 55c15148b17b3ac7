// Activations. Those that no layer has are formulas.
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
    if (isnan(m) || isnan(n))
        return lowering_unsupported(lowering, "one of its settings is NaN");
    Activation activation = {function, finite_float(m), finite_float(n)};
    if (operand.array.integer || operand.kind == OPERAND_CONSTANT) {
        Formula formula = activation_formula(&activation);
        SCOPED Text text = {0};
        formula_format(&formula, &text);
        return EMIT_FORMULA(lowering, operand.array.integer, text.data, operand);
    }
    Step step = emit_begin(KIND_ACTIVATION);
    emit_read(lowering, &step, emit_as_stored(lowering, operand));
    step.layer.activation = activation;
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

// The formula's second input is the number.
static Operand with_number(Lowering *lowering, const char *text, double number)
{
    return EMIT_FORMULA(lowering, false, text, lowering_input(lowering, 0),
                        emit_scalar(lowering, number));
}

static Operand swish(Lowering *lowering)
{
    double slope = lowering_real(lowering, "alpha", 1, 1);
    return slope == 1 ? plain(lowering) : with_number(lowering, "in*sigmoid(in2*in)", slope);
}

static Operand gelu(Lowering *lowering)
{
    if (node_says(lowering->node, "approximate", "tanh"))
        lowering->variant = ACT_GELU_TANH;
    return plain(lowering);
}

static Operand biased(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    if (lowering_has_input(lowering, 1))
        x = emit_binary(lowering, x, lowering_input(lowering, 1), MODE_SUM);
    return emit_activation(lowering, x, lowering->variant, 0, 0);
}

static Operand celu(Lowering *lowering)
{
    double alpha = node_real(lowering->node, "alpha", 1);
    if (!(alpha > 0))
        return lowering_unsupported(lowering, "its alpha is not positive");
    return with_number(lowering, "where(lt(in,0),in2*expm1(in/in2),in)", alpha);
}

static Operand thresholded_relu(Lowering *lowering)
{
    return with_number(lowering, "where(le(in,in2),0,in)", node_real(lowering->node, "alpha", 1));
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
    return EMIT_FORMULA(lowering, x.array.integer, "where(lt(in,0),in*in2,in)", x, slope);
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
    {"PRelu", prelu, "DS"},
    {"Relu", plain, "D", NULL, ACT_RELU},
    {"Selu", selu, "Dss", "alpha gamma", ACT_SELU},
    {"Sigmoid", plain, "D", NULL, ACT_SIGMOID},
    {"Softplus", plain, "D", NULL, ACT_SOFTPLUS},
    {"Swish", swish, "Ds", "alpha", ACT_SWISH},
    {"Tanh", plain, "D", NULL, ACT_TANH},
    {"ThresholdedRelu", thresholded_relu, "D", "alpha"},
    {"com.microsoft.BiasGelu", biased, "DD", NULL, ACT_GELU},
    {"com.microsoft.FastGelu", biased, "Dd", NULL, ACT_GELU_TANH},
    {"com.microsoft.Gelu", plain, "D", NULL, ACT_GELU},
    {0},
};
