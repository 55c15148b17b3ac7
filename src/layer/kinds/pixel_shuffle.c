// Moves features into blocks of pixels, or with `inverse`, blocks of pixels into features.
#include "layer/kinds/common.h"

static const Field fields[] = {
    {"block", FORM_PAIR, AT(shuffle.block), .required = true, .variable = "shuffle.block"},
    {"blocks_first", FORM_FLAG, AT(shuffle.blocks_first), .variable = "shuffle.blocks_first"},
    {"inverse", FORM_FLAG, AT(shuffle.inverse), .variable = "shuffle.inverse"},
    {0},
};

static bool shape(Layer *layer, Error *error)
{
    Pair block = layer->shuffle.block;
    if (layer->inputs[0].rank != 4)
        return error_set(error, ERROR_INPUT, "pixel_shuffle needs a 4-D input, BxFxYxX");
    if (!shape_check_pair("block", block, 1, error))
        return false;
    shape_like_input(layer, error);
    int64_t *size = layer->output.size;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        Axis from = layer->shuffle.inverse ? axis : AXIS_F;
        int64_t factor = pair_along(block, axis);
        if (size[from] % factor)
            return error_set(error, ERROR_INPUT,
                             "blocks of %" PRId64 "x%" PRId64 " don't divide %s, which is %" PRId64,
                             block.y, block.x, axis_names.names[from], layer->inputs[0].size[from]);
        size[from] /= factor;
        size[layer->shuffle.inverse ? AXIS_F : axis] *= factor;
    }
    return true;
}

// The side with the pixels is often an image, whose few features lie best in planes.
static void add_variants(const Layer *layer, Variants *variants)
{
    if (layer->inputs[0].layout != LAYOUT_ANY || layer->output.layout != LAYOUT_ANY)
        return;
    for (size_t i = 1, count = variants->count; i < count; i++) {
        Layout deep = variants->items[i].output.layout;
        variants->items[variants->count++] = layer->shuffle.inverse
                                                 ? variant_with_layouts(layer, LAYOUT_BFYX, deep)
                                                 : variant_with_layouts(layer, deep, LAYOUT_BFYX);
    }
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    Pair block = {2, 2};
    if (params[CASE_PARAM_SHUFFLE])
        block = (Pair){random_between(random, 1, 4), random_between(random, 1, 4)};
    layer->shuffle.block = block;
    layer->shuffle.blocks_first = params[CASE_PARAM_SHUFFLE] & 1;
    layer->shuffle.inverse = params[CASE_PARAM_SHUFFLE] & 2;
    int64_t *size = layer->inputs[0].size;
    if (layer->shuffle.inverse) {
        size[AXIS_Y] = ceil_div(size[AXIS_Y], block.y) * block.y;
        size[AXIS_X] = ceil_div(size[AXIS_X], block.x) * block.x;
    } else {
        size[AXIS_F] = ceil_div(size[AXIS_F], block.y * block.x) * block.y * block.x;
    }
}

const KindInfo pixel_shuffle_kind = {
    .section = "PIXEL_SHUFFLE",
    .kernel_template = "pixel_shuffle/pixel_shuffle_gather.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops_none,
    .output_axis = axis_kept_if_batch,
    .add_variants = add_variants,
    .sample = sample,
    .converts_layout = true,
    .takes_integers = true,
};
