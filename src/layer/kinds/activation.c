// Only the activation that a layer of any kind can end with.
#include "layer/kinds/common.h"

Formula activation_formula(const Activation *activation)
{
    // The second and third inputs stand for m and n.
    static const char *const texts[ACT_COUNT] = {
        [ACT_NONE] = "in",
        [ACT_RELU] = "max(in,0)",
        [ACT_LEAKY] = "where(lt(in,0),in2*in,in)",
        [ACT_CLAMP] = "min(max(in,in2),in3)",
        [ACT_SIGMOID] = "sigmoid(in)",
        [ACT_TANH] = "tanh(in)",
        [ACT_ELU] = "where(lt(in,0),in2*expm1(in),in)",
        [ACT_SELU] = "in3*where(lt(in,0),in2*expm1(in),in)",
        [ACT_HARD_SIGMOID] = "min(max(in2*in+in3,0),1)",
        [ACT_HARD_SWISH] = "in*min(max(in*0.16666667+0.5,0),1)",
        [ACT_SWISH] = "in*sigmoid(in)",
        [ACT_GELU] = "0.5*in*(1+erf(in*0.70710678))",
        [ACT_SOFTPLUS] = "softplus(in)",
        [ACT_ABS] = "abs(in)",
        [ACT_LINEAR] = "in2*in+in3",
        [ACT_GELU_TANH] = "in*sigmoid(in*(1.5957691+0.071354816*in*in))",
    };
    Formula general = formula_of(texts[activation->function]), formula = {0};
    int inputs[] = {formula_add_input(&formula, 0), formula_add_number(&formula, activation->m),
                    formula_add_number(&formula, activation->n)};
    formula_finish(&formula, formula_add_formula(&formula, &general, inputs));
    return formula;
}

const KindInfo activation_kind = {
    .section = "ACTIVATION",
    .kernel_template = "activation/activation_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = no_fields,
    .shape = shape_like_input,
    .flops = flops_one_per_output,
    .output_axis = axis_kept,
    .keeps_order = true,
    .only_activates = true,
};
