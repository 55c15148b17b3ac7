// A convolution, plain or transposed, in groups.
#include "layer/kinds/common.h"

#include <string.h>

static const Field fields[] = {
    CONVOLUTION_FIELDS,
    EPILOGUE_FIELDS,
    {"zero_points", FORM_NAME_SET, AT(zero_points), &zero_point_names},
    QUANTIZED_FIELDS,
    DYNAMIC_FIELD,
    {0},
};

bool conv_check(const Layer *layer, Error *error)
{
    return layer->output.rank == 4 ||
           error_set(error, ERROR_INPUT, "a convolution's output needs a 4-D layout");
}

void conv_weights_shape(const Layer *layer, int64_t shape[4])
{
    shape[0] = layer->output.size[AXIS_F];
    shape[1] = layer->inputs[0].size[AXIS_F] / layer_total_groups(layer);
    shape[2] = layer->window.size.y;
    shape[3] = layer->window.size.x;
}

// Returns whether that makes another layer, and a possible one.
static bool pad_for_filter(Layer *layer)
{
    Tensor *input = &layer->inputs[0];
    Tensor old = *input;
    const Window *window = &layer->window;
    input->before[AXIS_Y] = max_i64(old.before[AXIS_Y], window->pad_before.y);
    input->before[AXIS_X] = max_i64(old.before[AXIS_X], window->pad_before.x);
    input->after[AXIS_Y] = max_i64(old.after[AXIS_Y], window->pad_after.y);
    input->after[AXIS_X] = max_i64(old.after[AXIS_X], window->pad_after.x);
    return (memcmp(old.before, input->before, sizeof old.before) != 0 ||
            memcmp(old.after, input->after, sizeof old.after) != 0) &&
           layer_complete(layer, IGNORE_ERROR);
}

// A first layer may read bfyx and write any layout. Each variant is followed by the same with its
// input padded for the filter.
void conv_add_variants(const Layer *layer, Variants *variants)
{
    enum { FIRST_LAYER_FEATURES = 4 };
    const Tensor *input = &layer->inputs[0];
    if (input->layout != LAYOUT_ANY)
        return;
    Variants unpadded = *variants;
    if (input->size[AXIS_F] <= FIRST_LAYER_FEATURES && layer->output.layout == LAYOUT_ANY)
        for (size_t i = 1; i < variants->count; i++)
            unpadded.items[unpadded.count++] =
                variant_with_layouts(layer, LAYOUT_BFYX, variants->items[i].inputs[0].layout);
    variants->count = 0;
    vector_each (variant, &unpadded) {
        variants->items[variants->count++] = *variant;
        // A buffer's padding holds zeros, where a quantised layer needs its zero point.
        if (!layer->transposed && !layer->quantized && pad_for_filter(variant))
            variants->items[variants->count++] = *variant;
    }
}

void conv_sample(Layer *layer, const int64_t *params, Random *random)
{
    (void)random;
    layer->groups = 1 + params[CASE_PARAM_GROUPS];
    layer->split = 1 + params[CASE_PARAM_SPLIT];
    layer->transposed = params[CASE_PARAM_TRANSPOSED];
    if (layer->transposed)
        layer->extra = (Pair){params[CASE_PARAM_EXTRA], params[CASE_PARAM_EXTRA + 1]};
    case_set_window(layer, params);
    case_set_weights(layer, params);
    case_set_quantized(layer, params);
}

// key.c reads it back.
static bool append_openvino_key(const Layer *layer, Text *key)
{
    if (layer->transposed)
        return false;
    for (size_t i = 0; i < zero_point_names.count; i++)
        if (layer->zero_points & BIT(i))
            text_printf(key, ";%s", zero_point_names.names[i]);
    const Window *window = &layer->window;
    const Pair pairs[] = {window->size, window->stride, window->dilation, window->pad_before};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        text_printf(key, ";%" PRId64 "_%" PRId64 "_%d", pairs[i].x, pairs[i].y, i < 3);
    text_printf(key, ";%" PRId64 ";%" PRId64, layer->split, layer->groups);
    return true;
}

const KindInfo conv_kind = {
    .section = "CONVOLUTION",
    .kernel_template = "templates/conv.*.in",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape_windowed,
    .flops = flops_of_weights,
    .output_axis = axis_kept_if_batch,
    .check = conv_check,
    .weights_shape = conv_weights_shape,
    .add_variants = conv_add_variants,
    .sample = conv_sample,
    .append_openvino_key = append_openvino_key,
    .transposed_section = "DECONVOLUTION",
    .windowed = true,
};
