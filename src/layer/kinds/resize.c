// Gives each plane another size, by nearest neighbour or bilinear interpolation.
#include "layer/kinds/common.h"

#include <math.h>

static const char *const grids[] = {"half_pixel", "asymmetric", "align_corners", "tf_half_pixel"};
static const char *const roundings[] = {"half_down", "half_up", "floor", "ceil"};
static const Names grid_names = NAMES("grid", grids), rounding_names = NAMES("rounding", roundings);

static const Field fields[] = {
    {"size", FORM_PAIR, AT(resize.size), .required = true, .variable = "resize.size"},
    MODE_FIELD,
    {"grid", FORM_NAME, AT(resize.grid), &grid_names, .variable = "resize.grid"},
    {"round", FORM_NAME, AT(resize.rounding), &rounding_names, .variable = "resize.round"},
    {"times", FORM_PAIR, AT(resize.times), .variable = "resize.times"},
    {"over", FORM_PAIR, AT(resize.over), .variable = "resize.over"},
    {0},
};

// So that a kernel can work out positions exactly, in 64 bits.
enum { LARGEST_FACTOR = 1 << 28 };

static void set_defaults(Layer *layer)
{
    layer->resize.over = (Pair){1, 1};
}

static bool shape(Layer *layer, Error *error)
{
    if (layer->inputs[0].rank != 4)
        return error_set(error, ERROR_INPUT, "resize needs a 4-D input, BxFxYxX");
    shape_like_input(layer, error);
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        layer->output.size[axis] = pair_along(layer->resize.size, axis);
        if (max_i64(max_i64(layer->output.size[axis], layer->inputs[0].size[axis]),
                    max_i64(pair_along(layer->resize.times, axis),
                            pair_along(layer->resize.over, axis))) > LARGEST_FACTOR)
            return error_set(error, ERROR_INPUT,
                             "a size or a factor in %s is above the limit of %d",
                             axis_names.names[axis], LARGEST_FACTOR);
    }
    return shape_check_pair("times", layer->resize.times, 0, error) &&
           shape_check_pair("over", layer->resize.over, 1, error);
}

double layer_resize_source(const Layer *layer, Axis axis, int64_t position)
{
    int64_t input = layer->inputs[0].size[axis], output = pair_along(layer->resize.size, axis);
    int64_t times = pair_along(layer->resize.times, axis),
            over = pair_along(layer->resize.over, axis);
    ResizeGrid grid = layer->resize.grid;
    if (!times || grid == GRID_ALIGN_CORNERS) {
        times = max_i64(output - (grid == GRID_ALIGN_CORNERS), 1);
        over = input - (grid == GRID_ALIGN_CORNERS);
    }
    int64_t start = grid == GRID_HALF_PIXEL ? over - times : grid == GRID_TF_HALF_PIXEL ? over : 0;
    // One division, so that whole and half positions are exact.
    double source = (double)(2 * position * over + start) / (double)(2 * times);
    return fmin(fmax(source, 0), (double)(input - 1));
}

double resize_round(ResizeRounding rounding, double source)
{
    return rounding == ROUND_FLOOR     ? floor(source)
           : rounding == ROUND_CEIL    ? ceil(source)
           : rounding == ROUND_HALF_UP ? floor(source + 0.5)
                                       : ceil(source - 0.5);
}

static double flops(const Layer *layer)
{
    return layer->mode == MODE_BILINEAR ? 9 * flops_one_per_output(layer) : 0;
}

static int output_axis(const Layer *layer, Axis axis)
{
    (void)layer;
    return axis < AXIS_Y ? (int)axis : NO_AXIS;
}

static void sample(Layer *layer, const int64_t *params, Random *random)
{
    const int64_t *size = layer->inputs[0].size;
    layer->resize.size = (Pair){2 * size[AXIS_Y], 2 * size[AXIS_X]};
    if (!params[CASE_PARAM_SHUFFLE])
        return;
    layer->resize.grid = (ResizeGrid)(random_next(random) % COUNT_OF(grids));
    layer->resize.rounding = (ResizeRounding)(random_next(random) % COUNT_OF(roundings));
    layer->resize.size.y = random_between(random, 1, 3 * size[AXIS_Y]);
    layer->resize.size.x = random_between(random, 1, 3 * size[AXIS_X]);
    if (params[CASE_PARAM_CEIL]) {
        Pair times = layer->resize.times = (Pair){3, 1 + params[CASE_PARAM_COUNTED]};
        Pair over = layer->resize.over = (Pair){2, 3};
        layer->resize.size =
            (Pair){size[AXIS_Y] * times.y / over.y, max_i64(size[AXIS_X] * times.x / over.x, 1)};
    }
}

const KindInfo resize_kind = {
    .section = "RESIZE",
    .kernel_template = "resize/resize_vector.*",
    .least_inputs = 1,
    .most_inputs = 1,
    .fields = fields,
    .shape = shape,
    .flops = flops,
    .output_axis = output_axis,
    MODES(MODE_NEAREST, MODE_BILINEAR),
    .set_defaults = set_defaults,
    .sample = sample,
};
