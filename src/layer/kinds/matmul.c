// Multiplies stacks of matrices. The second operand is an input, or constant weights.
#include "layer/kinds/common.h"

static const Field fields[] = {
    {"out", FORM_INTEGER, AT(weight_columns), .variable = "matmul.out"},
    EPILOGUE_FIELDS,
    {0},
};

static bool has_weights(const Layer *layer)
{
    return layer->weight_columns > 0;
}

bool shape_check_matrices(const Layer *layer, int inputs, Error *error)
{
    for (int i = 0; i < inputs; i++)
        if (layer->inputs[i].rank != 4)
            return error_set(error, ERROR_INPUT,
                             "%s needs 4-D inputs: a matrix is 1x1xROWSxCOLUMNS",
                             kind_names.names[layer->kind]);
    return true;
}

int axis_kept_unless_x(const Layer *layer, Axis axis)
{
    (void)layer;
    return axis == AXIS_X ? NO_AXIS : (int)axis;
}

static bool shape_of_two_inputs(Layer *layer, Error *error)
{
    if (layer->input_count < 2)
        return error_set(error, ERROR_INPUT,
                         "matmul needs in2 for a second input, or out for constant weights");
    if (layer->scaled)
        return error_set(error, ERROR_INPUT, "scale applies only with weights");
    if (!shape_check_matrices(layer, 2, error))
        return false;
    const int64_t *left = layer->inputs[0].size, *right = layer->inputs[1].size;
    if (left[AXIS_X] != right[AXIS_Y])
        return error_set(error, ERROR_INPUT,
                         "the input has %" PRId64 " columns, but the second has %" PRId64 " rows",
                         left[AXIS_X], right[AXIS_Y]);
    for (Axis axis = AXIS_B; axis <= AXIS_F; axis++) {
        if (left[axis] != right[axis] && left[axis] != 1 && right[axis] != 1)
            return shape_mismatch("the inputs can't be broadcast", axis, left[axis], right[axis],
                                  error);
        layer->output.size[axis] = max_i64(left[axis], right[axis]);
    }
    layer->output.size[AXIS_X] = right[AXIS_X];
    return true;
}

static bool shape(Layer *layer, Error *error)
{
    if (layer->bias == BIAS_PER_OUTPUT)
        return error_set(error, ERROR_INPUT, "a matmul's bias is yes or no");
    if (!shape_check_matrices(layer, 1, error) || !shape_like_input(layer, error))
        return false;
    if (!has_weights(layer))
        return shape_of_two_inputs(layer, error);
    layer->output.size[AXIS_X] = layer->weight_columns;
    return layer->input_count <= 2 ||
           error_set(error, ERROR_INPUT, "with out, in2 is the residual, and there is no in3");
}

static void weights_shape(const Layer *layer, int64_t sizes[4])
{
    sizes[0] = layer->weight_columns;
    sizes[1] = layer->inputs[0].size[AXIS_X];
    sizes[2] = sizes[3] = 1;
}

static double flops(const Layer *layer)
{
    return 2 * flops_one_per_output(layer) * (double)layer->inputs[0].size[AXIS_X];
}

static bool needs_feature(const Layer *layer, Feature feature, Text *why)
{
    const int64_t *left = layer->inputs[0].size, *right = layer->inputs[1].size;
    return feature == FEATURE_BROADCAST && !has_weights(layer) &&
           required_because(left[AXIS_B] != right[AXIS_B] || left[AXIS_F] != right[AXIS_F], why,
                            "an operand is repeated along b or f");
}

static void summarize(const Layer *layer, Text *text)
{
    const int64_t *size = layer->output.size;
    if (size[AXIS_F] > 1)
        text_printf(text, "%" PRId64 "x", size[AXIS_F]);
    text_printf(text, "%" PRId64 "x%" PRId64 ">%" PRId64 "%s", size[AXIS_Y],
                layer->inputs[0].size[AXIS_X], size[AXIS_X],
                layer_residual_input(layer) ? " +" : "");
}

// A case's samples are the rows, its features the depth and the columns, and its plane the stack.
static void sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    Tensor *left = &layer->inputs[0];
    Pair stack = case_sizes(params, CASE_PARAM_PLANE);
    int64_t rows = (1 + params[CASE_PARAM_BATCH]) * (1 + params[CASE_PARAM_STRIDE]);
    int64_t depth = 1 + params[CASE_PARAM_FEATURES];
    int64_t columns = 1 + params[CASE_PARAM_OUTPUT_FEATURES];
    case_set_size(left, stack.y, stack.x, rows, depth);
    layer->bias = params[CASE_PARAM_BIAS] ? BIAS_NONE : BIAS_PER_FEATURE;
    if (params[CASE_PARAM_CEIL]) {
        case_add_input(layer, params, layer->input_count++, left);
        case_set_size(&layer->inputs[1], stack.y, stack.x, depth, columns);
        for (Axis axis = AXIS_B; axis <= AXIS_F; axis++)
            if (params[CASE_PARAM_BROADCAST] & BIT(axis))
                layer->inputs[params[CASE_PARAM_BROADCAST] >> (2 + axis) & 1].size[axis] = 1;
    } else {
        layer->weight_columns = columns;
        layer->scaled = params[CASE_PARAM_SCALED];
        case_set_math(layer, params);
    }
    if (params[CASE_PARAM_IN_PLACE]) {
        case_add_input(layer, params, layer->input_count, &layer->output);
        case_set_size(&layer->inputs[layer->input_count++], stack.y, stack.x, rows, columns);
    }
}

const KindInfo matmul_kind = {
    .section = "MATMUL",
    .kernel_template = "matmul/matmul_ref.*",
    .least_inputs = 1,
    .most_inputs = 3,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = axis_kept_unless_x,
    .weights_shape = weights_shape,
    .has_weights = has_weights,
    .summarize = summarize,
    .needs_feature = needs_feature,
    .sample = sample,
    .residual_input = 1,
    .joins_inputs = true,
    .matrix_sized = true,
    .takes_views = true,
    .multiplies_matrices = true,
};
