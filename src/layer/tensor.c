#include "layer/tensor.h"

#include "base/number.h"

#include <inttypes.h>
#include <string.h>

static const char *const types[] = {"f32", "f16", "i8", "u8", "i32"};
static const char *const axes[] = {"b", "f", "y", "x"};
// Each layout, with its rank and its axes, innermost first, as OpenVINO's keys list them. The 2-D
// layouts go on with their axes of size 1, so that all four have a pitch.
// clang-format off
#define EACH_LAYOUT(L) \
    L(bfyx, 4, X, Y, F, B) L(byxf, 4, F, X, Y, B) L(yxfb, 4, B, F, X, Y) L(fyxb, 4, B, X, Y, F) \
    L(b_fs_yx_fsv16, 4, X, Y, F, B) L(bf, 2, F, B, X, Y) L(fb, 2, B, F, X, Y) \
    L(any, 4, X, Y, F, B) \
    L(b_fs_yx_fsv4, 4, X, Y, F, B) L(bf8_xy16, 4, X, Y, F, B) L(bfzyx, 5, X, Y, F, B) \
    L(brfyx, 5, X, Y, F, B) L(bs_f_bsv16__af8, 2, F, B, X, Y) L(bs_f_bsv8__af8, 2, F, B, X, Y) \
    L(byx8_f4, 4, F, X, Y, B) L(byxf_af32, 4, F, X, Y, B) L(fs_b_yx_fsv32, 4, X, Y, B, F) \
    L(fs_bs_yx_bsv4_fsv32, 4, X, Y, F, B) L(winograd_2x3_s1_data, 4, F, Y, X, B) \
    L(byfx, 4, X, F, Y, B) L(bxfy, 4, Y, F, X, B) L(fbyx, 4, X, Y, B, F) \
    L(b_fs_yx_fsv2, 4, X, Y, F, B) L(b_fs_yx_fsv8, 4, X, Y, F, B) L(b_fs_yx_fsv32, 4, X, Y, F, B) \
    L(bs_fs_yx_bsv4_fsv2, 4, X, Y, F, B) L(bs_fs_yx_bsv4_fsv4, 4, X, Y, F, B) \
    L(bs_fs_yx_bsv8_fsv2, 4, X, Y, F, B) L(bs_fs_yx_bsv8_fsv4, 4, X, Y, F, B) \
    L(bs_fs_yx_bsv16_fsv2, 4, X, Y, F, B) L(bs_fs_yx_bsv16_fsv4, 4, X, Y, F, B) \
    L(bs_fs_yx_bsv16_fsv8, 4, X, Y, F, B) L(bs_fs_yx_bsv16_fsv16, 4, X, Y, F, B) \
    L(bs_fs_yx_bsv16_fsv32, 4, X, Y, F, B) L(bs_fs_yx_bsv32_fsv16, 4, X, Y, F, B) \
    L(bs_fs_yx_bsv32_fsv32, 4, X, Y, F, B) L(nv12, 4, X, Y, F, B) L(image_2d_rgba, 4, X, Y, F, B)
#define AS_NAME(name, ...) #name,
#define AS_ORDER(name, rank, a, b, c, d) {rank, {AXIS_##a, AXIS_##b, AXIS_##c, AXIS_##d}},
// clang-format on

static const char *const layouts[] = {EACH_LAYOUT(AS_NAME)};
static const struct {
    int64_t rank;
    Axis axes[AXIS_COUNT];
} orders[] = {EACH_LAYOUT(AS_ORDER)};
_Static_assert(COUNT_OF(layouts) <= 64, "a set of layouts has 64 bits");

static const char *const weights_layouts[] = {"oiyx", "yxio",       "iyxo",
                                              "oyxi", "os_i_osv16", "os_iyx_osv16"};

const Names type_names = NAMES("type", types);
const Names axis_names = NAMES("axis", axes);
const Names own_layout_names = {"layout", layouts, LAYOUT_ANY + 1};
const Names layout_names = NAMES("layout", layouts);
const Names weights_layout_names = NAMES("weights layout", weights_layouts);

int64_t type_bytes(DataType type)
{
    return type == TYPE_F32 || type == TYPE_I32 ? 4 : type == TYPE_F16 ? 2 : 1;
}

bool type_is_integer(DataType type)
{
    return type == TYPE_I8 || type == TYPE_U8 || type == TYPE_I32;
}

int64_t layout_rank(Layout layout)
{
    return orders[layout].rank;
}

const Axis *layout_axes(Layout layout)
{
    return orders[layout].axes;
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

bool tensor_is_view(const Tensor *tensor)
{
    const int64_t *pitch = tensor->view.pitch;
    return pitch[AXIS_B] || pitch[AXIS_F] || pitch[AXIS_Y] || pitch[AXIS_X];
}

// Each axis must step past all that the axes with shorter steps reach.
static bool view_overlaps(const Tensor *tensor)
{
    const int64_t *size = tensor->size, *pitch = tensor->view.pitch;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        double reach = 0;
        for (Axis other = 0; other < AXIS_COUNT; other++)
            if (other != axis && pitch[other] <= pitch[axis])
                reach += (double)(size[other] - 1) * (double)pitch[other];
        if (size[axis] > 1 && (double)pitch[axis] <= reach)
            return true;
    }
    return false;
}

bool tensor_complete_view(Tensor *tensor, Error *error)
{
    StridedView *view = &tensor->view;
    if (!tensor_is_view(tensor))
        return true;
    if (tensor->layout != LAYOUT_BFYX || tensor_padded(tensor))
        return error_set(error, ERROR_INPUT, "it needs the layout bfyx, and no padding");
    if (view_overlaps(tensor))
        return error_set(error, ERROR_INPUT,
                         "its pitches are too short to keep the elements apart");
    bool dense = view->offset == 0;
    double last = (double)view->offset;
    int64_t pitch = 1;
    for (int axis = AXIS_X; axis >= AXIS_B; pitch *= tensor->size[axis--]) {
        if (tensor->size[axis] == 1)
            view->pitch[axis] = axis == AXIS_X;
        dense = dense && (tensor->size[axis] == 1 || view->pitch[axis] == pitch);
        last += (double)(tensor->size[axis] - 1) * (double)view->pitch[axis];
    }
    if (dense)
        *view = (StridedView){0};
    return dense || last < INT32_MAX ||
           error_set(error, ERROR_INPUT, "it spans more than %d elements", INT32_MAX);
}

bool tensor_equal(const Tensor *a, const Tensor *b)
{
    return a->layout == b->layout && a->type == b->type &&
           memcmp(a->size, b->size, sizeof a->size) == 0 &&
           memcmp(a->before, b->before, sizeof a->before) == 0 &&
           memcmp(a->after, b->after, sizeof a->after) == 0 &&
           memcmp(&a->view, &b->view, sizeof a->view) == 0;
}

// The buffer ends with the view's last element.
static Strides view_strides(const Tensor *tensor)
{
    Strides strides = {.offset = tensor->view.offset, .elements = tensor->view.offset + 1};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        strides.pitch[axis] = tensor->view.pitch[axis];
        strides.elements += (tensor->size[axis] - 1) * strides.pitch[axis];
    }
    return strides;
}

Strides tensor_strides(const Tensor *tensor)
{
    if (tensor_is_view(tensor))
        return view_strides(tensor);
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
