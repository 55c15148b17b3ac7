// Scaled dot-product attention: softmax(queries × keys, masked) × values.
#include "layer/kinds/common.h"

#include <math.h>

static const char *const mask_uses[] = {"add", "keep", "drop"};
static const char *const empty_rows[] = {"nan", "zero", "mean", "zero_if_lowest"};
static const Names mask_names = NAMES("mask", mask_uses);
static const Names empty_names = NAMES("result", empty_rows);

static const Field fields[] = {
    {"scale", FORM_REAL, AT(attention.scale), .variable = "attention.scale"},
    {"softcap", FORM_REAL, AT(attention.softcap), .variable = "attention.softcap"},
    {"mask", FORM_NAME, AT(attention.mask), &mask_names, .variable = "attention.mask"},
    {"causal", FORM_FLAG, AT(attention.causal), .variable = "attention.causal"},
    {"past", FORM_INTEGER, AT(attention.past), .variable = "attention.past"},
    {"empty", FORM_NAME, AT(attention.empty), &empty_names, .variable = "attention.empty"},
    {0},
};

static bool check_keys(const Layer *layer, Error *error)
{
    const int64_t *queries = layer->inputs[ATTENTION_QUERIES].size;
    const int64_t *keys = layer->inputs[ATTENTION_KEYS].size;
    const int64_t *values = layer->inputs[ATTENTION_VALUES].size;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        bool fits = axis == AXIS_F ? queries[axis] % keys[axis] == 0
                                   : keys[axis] == queries[axis] || axis == AXIS_Y ||
                                         (axis == AXIS_B && keys[axis] == 1);
        if (!fits)
            return shape_mismatch("the keys don't fit the queries", axis, keys[axis], queries[axis],
                                  error);
        if (axis != AXIS_X && keys[axis] != values[axis])
            return shape_mismatch("the keys and the values differ", axis, keys[axis], values[axis],
                                  error);
    }
    if (layer->attention.past && !layer->attention.causal)
        return error_set(error, ERROR_INPUT, "past applies only with causal=yes");
    return layer->attention.past < keys[AXIS_Y] ||
           error_set(error, ERROR_INPUT, "past must be less than the %" PRId64 " keys",
                     keys[AXIS_Y]);
}

static bool check_mask(Layer *layer, Error *error)
{
    if (layer->input_count <= ATTENTION_MASK)
        return layer->attention.mask == MASK_ADD ||
               error_set(error, ERROR_INPUT, "mask applies only with in4");
    layer->inputs[ATTENTION_MASK].type = TYPE_F32;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        int64_t size = layer->inputs[ATTENTION_MASK].size[axis];
        int64_t scores = axis == AXIS_X ? layer->inputs[ATTENTION_KEYS].size[AXIS_Y]
                                        : layer->inputs[ATTENTION_QUERIES].size[axis];
        if (axis == AXIS_B ? scores % size != 0 : size != scores && size != 1)
            return shape_mismatch("the mask doesn't fit the scores", axis, size, scores, error);
    }
    return true;
}

static bool shape(Layer *layer, Error *error)
{
    if (!shape_check_matrices(layer, layer->input_count, error) || !check_keys(layer, error) ||
        !check_mask(layer, error))
        return false;
    if (layer->attention.scale == 0)
        layer->attention.scale = (float)(1 / sqrt((double)layer->inputs[0].size[AXIS_X]));
    shape_like_input(layer, error);
    layer->output.size[AXIS_X] = layer->inputs[ATTENTION_VALUES].size[AXIS_X];
    return true;
}

// The two products, over the pairs of a query and a key that causality leaves.
static double flops(const Layer *layer)
{
    const int64_t *size = layer->inputs[0].size;
    double queries = (double)size[AXIS_Y], past = (double)layer->attention.past;
    double keys = (double)layer->inputs[ATTENTION_KEYS].size[AXIS_Y];
    double limited = layer->attention.causal ? fmin(queries, keys - past) : 0;
    double pairs = limited * (past + (limited + 1) / 2) + (queries - limited) * keys;
    return 2 * pairs * (double)(size[AXIS_B] * size[AXIS_F]) *
           (double)(size[AXIS_X] + layer->output.size[AXIS_X]);
}

static bool needs_feature(const Layer *layer, Feature feature, Text *why)
{
    int64_t group = layer->inputs[0].size[AXIS_F] / layer->inputs[ATTENTION_KEYS].size[AXIS_F];
    return feature == FEATURE_GROUPED &&
           required_because(group > 1, why, "%" PRId64 " heads share their keys", group);
}

static void summarize(const Layer *layer, Text *text)
{
    const int64_t *size = layer->inputs[0].size;
    text_printf(text, "h%" PRId64 " d%" PRId64 " %" PRId64 "x%" PRId64 "%s", size[AXIS_F],
                size[AXIS_X], size[AXIS_Y], layer->inputs[ATTENTION_KEYS].size[AXIS_Y],
                layer->attention.causal ? " causal" : "");
}

static void sample_mask(Layer *layer, const int64_t *params, Random *random)
{
    case_add_input(layer, params, layer->input_count++, &layer->inputs[0]);
    Tensor *mask = &layer->inputs[ATTENTION_MASK];
    mask->size[AXIS_X] = layer->inputs[ATTENTION_KEYS].size[AXIS_Y];
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (params[CASE_PARAM_BROADCAST] & BIT(axis))
            mask->size[axis] = axis == AXIS_B && mask->size[axis] == 4 ? 2 : 1;
    layer->attention.mask = (MaskUse)(params[CASE_PARAM_MODE] % 3);
    layer->attention.empty = (EmptyRow)(random_next(random) % COUNT_OF(empty_rows));
}

// A case's samples are the queries, its features the depth and the keys, and its plane the stack.
static void sample(Layer *layer, const int64_t *params, Random *random)
{
    Pair stack = case_sizes(params, CASE_PARAM_PLANE);
    int64_t queries = (1 + params[CASE_PARAM_BATCH]) * (1 + params[CASE_PARAM_STRIDE]);
    int64_t keys = 1 + params[CASE_PARAM_OUTPUT_FEATURES];
    int64_t depth = 1 + params[CASE_PARAM_FEATURES] % 128;
    static const int64_t sharing[] = {1, 2, 4, 3, 8};
    int64_t group = sharing[(params[CASE_PARAM_DILATION] + params[CASE_PARAM_DILATION + 1]) %
                            COUNT_OF(sharing)];
    int64_t key_batch = params[CASE_PARAM_SPLIT] ? 1 : stack.y;
    case_set_size(&layer->inputs[0], stack.y, stack.x * group, queries, depth);
    for (int i = ATTENTION_KEYS; i <= ATTENTION_VALUES; i++) {
        case_add_input(layer, params, i, &layer->inputs[0]);
        case_set_size(&layer->inputs[i], key_batch, stack.x, keys, depth);
    }
    if (params[CASE_PARAM_TRANSPOSED])
        layer->inputs[ATTENTION_VALUES].size[AXIS_X] += 8 * params[CASE_PARAM_WINDOW];
    if (params[CASE_PARAM_BIAS])
        sample_mask(layer, params, random);
    layer->attention.causal = params[CASE_PARAM_CEIL];
    if (layer->attention.causal && params[CASE_PARAM_IN_PLACE])
        layer->attention.past = max_i64(keys - queries, 0);
    layer->attention.scale = params[CASE_PARAM_SCALED] ? 0.4F : 0;
    layer->attention.softcap = params[CASE_PARAM_GROUPS] ? 3 : 0;
}

const KindInfo attention_kind = {
    .section = "ATTENTION",
    .kernel_template = "attention/attention_ref.*",
    .least_inputs = 3,
    .most_inputs = 4,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = axis_kept_unless_x,
    .summarize = summarize,
    .needs_feature = needs_feature,
    .sample = sample,
    .mask_input = ATTENTION_MASK,
    .joins_inputs = true,
    .matrix_sized = true,
    .takes_views = true,
    .multiplies_matrices = true,
};
