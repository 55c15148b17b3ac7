// The operators that resize: their sizes and scales. resample.c does the rest.
#include "model/lower/operators/resample.h"
#include "model/lower/override/override.h"

#include <math.h>

// Where the node has its settings.
typedef struct {
    size_t scales, sizes, axes;
} Places;

static Places find_places(const Lowering *lowering)
{
    const Node *node = lowering->node;
    if (lowering->graph->dialect == DIALECT_ONNX)
        return (Places){lowering->graph->opset < 11 ? 1 : 2, 3, NO_INPUT};
    // Interpolate-4 has both lists, -11 only the one that counts, and -1 only sizes.
    bool both = lowering_has_input(lowering, 2) && !lowering_input(lowering, 2).array.integer;
    if (node_says(node, "shape_calculation_mode", "scales"))
        return (Places){both ? 2 : 1, NO_INPUT, both ? 3 : 2};
    return (Places){NO_INPUT, 1, both ? 3 : 2};
}

// The one scale that a policy for the aspect ratio gives all the axes, or 0 without a policy.
static double common_scale(const Node *node, const Array *sizes, const int *axes,
                           const Shape *input)
{
    bool least = node_says(node, "keep_aspect_ratio_policy", "not_larger");
    if (!least && !node_says(node, "keep_aspect_ratio_policy", "not_smaller"))
        return 0;
    double scale = NAN;
    for (int64_t i = 0; i < array_count(sizes); i++)
        scale = (least ? fmin : fmax)(scale, array_real(sizes, i) / (double)input->size[axes[i]]);
    return scale;
}

static void read_region(Lowering *lowering, const int *axes, int count, Resizing *resizing)
{
    Array region;
    if (!node_says(lowering->node, RULE, "tf_crop_and_resize") ||
        !lowering_setting(lowering, "roi", 1, &region))
        return;
    if (!region.data || array_count(&region) != 2 * (int64_t)count)
        lowering_invalid(lowering, "it needs a start and an end for each axis");
    for (int i = 0; i < count && !lowering_failed(lowering); i++) {
        resizing->starts[axes[i]] = array_real(&region, i);
        resizing->ends[axes[i]] = array_real(&region, count + i);
    }
}

static void read_resizing(Lowering *lowering, Places places, Resizing *resizing)
{
    const Shape *input = &resizing->input;
    Array scales, sizes;
    IntegerList list = lowering_list(lowering, "axes", places.axes);
    if (!lowering_setting(lowering, "scales", places.scales, &scales) ||
        !lowering_setting(lowering, "sizes", places.sizes, &sizes))
        return;
    bool sized = sizes.data && array_count(&sizes);
    const Array *given = sized ? &sizes : &scales;
    int count = list.count > 0 ? list.count : input->rank, axes[COUNT_OF(list.items)];
    if (!given->data || array_count(given) != count)
        lowering_invalid(lowering, "it needs a scale or a size for each axis");
    for (int i = 0; i < count; i++)
        axes[i] = lowering_axis(lowering, list.count > 0 ? list.items[i] : i, input->rank);
    if (lowering_failed(lowering))
        return;
    read_region(lowering, axes, count, resizing);
    double common = sized ? common_scale(lowering->node, &sizes, axes, input) : 0;
    Operand base;
    bool rebatched =
        sized && batch_is_overridden(lowering) && override_base_input(lowering, 0, &base);
    for (int i = 0; i < count; i++) {
        double old = (double)input->size[axes[i]], value = array_real(given, i);
        // Exporters write the batch that they saw among the sizes.
        if (rebatched && value == (double)base.array.shape.size[axes[i]])
            value = old;
        double scale = !sized ? value : common != 0 ? common : value / old;
        // A scale is a float, and so is its product in the runtimes.
        double size = sized ? round(scale * old) : floorf((float)(scale * old));
        resizing->scales[axes[i]] = scale;
        resizing->output.size[axes[i]] = (int64_t)fmin(fmax(size, -1), 0x1p40);
    }
}

static bool pads_first(Lowering *lowering, const char *name)
{
    IntegerList pads = lowering_list(lowering, name, NO_INPUT);
    bool padded = false;
    for (int i = 0; i < pads.count; i++)
        padded = padded || pads.items[i];
    return padded;
}

// Without the .bin, an IR file still says what comes out.
static bool take_declared(const Lowering *lowering, Places places, Resizing *resizing)
{
    Shape shape;
    if (!(lowering_lacks(lowering, places.scales) || lowering_lacks(lowering, places.sizes)) ||
        !lowering->graph->missing_weights || !lowering_declared_shape(lowering, 0, &shape) ||
        shape_is_dynamic(&shape) || shape.rank != resizing->input.rank)
        return false;
    resizing->output = shape;
    for (int axis = 0; axis < shape.rank; axis++)
        resizing->scales[axis] = (double)shape.size[axis] / (double)resizing->input.size[axis];
    return true;
}

static Operand resize(Lowering *lowering)
{
    Operand x = lowering_input(lowering, 0);
    Resizing resizing = {x.array.shape, x.array.shape};
    for (int axis = 0; axis < x.array.shape.rank; axis++)
        resizing.scales[axis] = resizing.ends[axis] = 1;
    if (pads_first(lowering, "pads_begin") || pads_first(lowering, "pads_end"))
        return lowering_unsupported(lowering, "it pads its input first");
    if (!array_count(&x.array))
        return lowering_unsupported(lowering, "it computes with an empty tensor");
    Places places = find_places(lowering);
    if (!take_declared(lowering, places, &resizing))
        read_resizing(lowering, places, &resizing);
    if (!lowering_check_shape(lowering, &resizing.output))
        return UNKNOWN_OPERAND;
    if (node_says(lowering->node, "mode", "area") ||
        (x.array.integer && !resample_is_nearest(lowering->node))) {
        lowering_unsupported(lowering, "it averages areas, or interpolates integers");
        return emit_missing(lowering, &(Array){resizing.output, x.array.integer});
    }
    if (!shape_count(&resizing.output))
        return emit_filled(lowering, &(Array){resizing.output, x.array.integer}, 0);
    return resample(lowering, x, &resizing);
}

#define SHARED_ATTRIBUTES                                                           \
    "antialias axes cubic_coeff_a "                                                 \
    "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil|simple " RULE     \
    "=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|" \
    "tf_half_pixel_for_nn|tf_crop_and_resize "

const Operator resize_operators[] = {
    {"Interpolate", resize, "DSss",
     SHARED_ATTRIBUTES "align_corners pads_begin pads_end shape_calculation_mode=sizes|scales "
                       "mode=nearest|linear|linear_onnx|cubic|area|bilinear_pillow|bicubic_pillow"},
    {"Resize", resize, "Dsss",
     SHARED_ATTRIBUTES "exclude_outside extrapolation_value mode=nearest|linear|cubic "
                       "keep_aspect_ratio_policy=stretch|not_larger|not_smaller"},
    {"Upsample", resize, "Ds", "mode=nearest|linear|bilinear scales"},
    {0},
};
