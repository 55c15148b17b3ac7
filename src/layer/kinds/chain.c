// A formula of up to eight inputs, element by element. Each is broadcast.
#include "layer/kinds/common.h"

static const Field fields[] = {
    {"expr", FORM_FORMULA, AT(formula), .required = true, .variable = "chain.expr"},
    {0},
};

static void set_defaults(Layer *layer)
{
    formula_add_input(&layer->formula, 0);
}

static bool shape(Layer *layer, Error *error)
{
    uint32_t absent = formula_inputs(&layer->formula) >> layer->input_count;
    if (absent)
        return error_set(error, ERROR_INPUT, "expr reads in%d, but no field gives its shape",
                         layer->input_count + 1 + __builtin_ctz(absent));
    shape_like_input(layer, error);
    for (int i = 1; i < layer->input_count; i++) {
        for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
            int64_t *size = &layer->output.size[axis], own = layer->inputs[i].size[axis];
            if (*size != own && *size != 1 && own != 1)
                return shape_mismatch("the inputs can't be broadcast", axis, *size, own, error);
            *size = max_i64(*size, own);
        }
    }
    return true;
}

static double flops(const Layer *layer)
{
    int functions = 0;
    for (int i = 0; i < layer->formula.count; i++)
        functions += layer->formula.terms[i].kind < TERM_INPUT;
    return functions * flops_one_per_output(layer);
}

// Any function, of the term and of others so far.
static int draw_function(Formula *formula, int term, Random *random)
{
    int operands[MAX_TERM_OPERANDS] = {term};
    for (int i = 1; i < MAX_TERM_OPERANDS; i++)
        operands[i] = random_next(random) % 3
                          ? (int)random_between(random, 0, formula->count - 1)
                          : formula_add_number(formula, (float)random_between(random, -6, 6) / 2);
    return formula_add_function(formula, (TermKind)(random_next(random) % TERM_INPUT), operands);
}

// Sums and products join the inputs, so that each one shows in the result.
static void sample(Layer *layer, const int64_t *params, Random *random)
{
    static const DataType types[] = {TYPE_F32, TYPE_F16, TYPE_I32};
    int64_t shuffle = params[CASE_PARAM_SHUFFLE];
    layer->input_count =
        (int)min_i64(1 + params[CASE_PARAM_COUNTED] + shuffle % 2, LAYER_MAX_INPUTS);
    Formula *formula = &layer->formula;
    int result = shuffle ? draw_function(formula, 0, random) : 0;
    for (int input = 1; input < layer->input_count; input++) {
        sample_broadcast_input(layer, params, input, random);
        if (shuffle % 3 == 1)
            layer->inputs[input].type = types[random_next(random) % COUNT_OF(types)];
        int term = formula_add_input(formula, input);
        int operands[MAX_TERM_OPERANDS] = {result,
                                           shuffle ? draw_function(formula, term, random) : term};
        result =
            formula_add_function(formula, (TermKind)(random_next(random) % TERM_div), operands);
    }
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (params[CASE_PARAM_BROADCAST] & BIT(AXIS_COUNT + axis))
            layer->inputs[0].size[axis] = 1;
    formula_finish(formula, result);
}

const KindInfo chain_kind = {
    .section = "CHAIN",
    .kernel_template = "chain/chain_vector.*",
    .least_inputs = 1,
    .most_inputs = LAYER_MAX_INPUTS,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = axis_kept,
    .set_defaults = set_defaults,
    .needs_feature = needs_broadcast,
    .sample = sample,
    .mixes_types = true,
    .takes_integers = true,
    .joins_inputs = true,
    .broadcasts = true,
};
