#include "layer/tensor.h"

#include "base/number.h"

#include <inttypes.h>
#include <string.h>

static const char *const types[] = {"f32", "f16", "i8", "u8"};
static const char *const axes[] = {"b", "f", "y", "x"};
static const char *const layouts[] = {
    "bfyx", "byxf", "yxfb", "fyxb", "b_fs_yx_fsv16", "bf", "fb", "any",
    // Only in clDNN's keys.
    "b_fs_yx_fsv4", "bf8_xy16", "bfzyx", "brfyx", "bs_f_bsv16__af8", "bs_f_bsv8__af8", "byx8_f4",
    "byxf_af32", "fs_b_yx_fsv32", "fs_bs_yx_bsv4_fsv32", "winograd_2x3_s1_data"};
static const char *const weights_layouts[] = {"oiyx", "yxio",       "iyxo",
                                              "oyxi", "os_i_osv16", "os_iyx_osv16"};

const Names type_names = NAMES("type", types);
const Names axis_names = NAMES("axis", axes);
const Names layout_names = {"layout", layouts, LAYOUT_ANY + 1};
const Names key_layout_names = NAMES("layout", layouts);
const Names weights_layout_names = NAMES("weights layout", weights_layouts);

int64_t type_bytes(DataType type)
{
    return type == TYPE_F32 ? 4 : type == TYPE_F16 ? 2 : 1;
}

bool type_is_integer(DataType type)
{
    return type == TYPE_I8 || type == TYPE_U8;
}

int64_t layout_rank(Layout layout)
{
    return layout == LAYOUT_BF || layout == LAYOUT_FB ? 2 : 4;
}

const Axis *layout_axes(Layout layout)
{
    // The 2-D layouts go on with their axes of size 1, so that all four have a pitch.
    static const Axis orders[][AXIS_COUNT] = {
        [LAYOUT_BFYX] = {AXIS_X, AXIS_Y, AXIS_F, AXIS_B},
        [LAYOUT_BYXF] = {AXIS_F, AXIS_X, AXIS_Y, AXIS_B},
        [LAYOUT_YXFB] = {AXIS_B, AXIS_F, AXIS_X, AXIS_Y},
        [LAYOUT_FYXB] = {AXIS_B, AXIS_X, AXIS_Y, AXIS_F},
        [LAYOUT_FSV16] = {AXIS_X, AXIS_Y, AXIS_F, AXIS_B},
        [LAYOUT_BF] = {AXIS_F, AXIS_B, AXIS_X, AXIS_Y},
        [LAYOUT_FB] = {AXIS_B, AXIS_F, AXIS_X, AXIS_Y},
        [LAYOUT_ANY] = {AXIS_X, AXIS_Y, AXIS_F, AXIS_B},
    };
    return orders[layout];
}

int64_t tensor_count(const Tensor *tensor)
{
    const int64_t *size = tensor->size;
    return size[AXIS_B] * size[AXIS_F] * size[AXIS_Y] * size[AXIS_X];
}

bool tensor_padded(const Tensor *tensor)
{
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (tensor->before[axis] || tensor->after[axis])
            return true;
    return false;
}

void tensor_unpad(Tensor *tensor)
{
    memset(tensor->before, 0, sizeof tensor->before);
    memset(tensor->after, 0, sizeof tensor->after);
}

bool tensor_equal(const Tensor *a, const Tensor *b)
{
    return a->layout == b->layout && a->type == b->type &&
           memcmp(a->size, b->size, sizeof a->size) == 0 &&
           memcmp(a->before, b->before, sizeof a->before) == 0 &&
           memcmp(a->after, b->after, sizeof a->after) == 0;
}

Strides tensor_strides(const Tensor *tensor)
{
    bool blocked = tensor->layout == LAYOUT_FSV16;
    Strides strides = {
        .elements = blocked ? FEATURE_BLOCK : 1,
        .blocked = blocked,
        .features_before = tensor->before[AXIS_F],
    };
    for (int i = 0; i < AXIS_COUNT; i++) {
        Axis axis = layout_axes(tensor->layout)[i];
        int64_t extent = tensor->before[axis] + tensor->size[axis] + tensor->after[axis];
        strides.pitch[axis] = strides.elements;
        if (blocked && axis == AXIS_F)
            extent = ceil_div(extent, FEATURE_BLOCK);
        else
            strides.offset += tensor->before[axis] * strides.elements;
        strides.elements *= extent;
    }
    return strides;
}

int64_t tensor_bytes(const Tensor *tensor)
{
    return tensor_strides(tensor).elements * type_bytes(tensor->type);
}

void tensor_append_shape(const Tensor *tensor, Text *text)
{
    for (int axis = 0; axis < tensor->rank; axis++)
        text_printf(text, "%s%" PRId64, axis ? "x" : "", tensor->size[axis]);
}

void tensor_append_padding(const Tensor *tensor, Text *text)
{
    size_t start = text->length;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        if (tensor->before[axis] || tensor->after[axis])
            text_printf(text, "%s%s%" PRId64 ":%" PRId64, text->length > start ? "," : "",
                        axes[axis], tensor->before[axis], tensor->after[axis]);
    if (text->length == start)
        text_append(text, "none");
}
