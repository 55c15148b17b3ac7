// A tensor's type, shape, layout and padding, and where its elements lie in a buffer.
#pragma once

#include "base/names.h"

#include <stdint.h>

// There are more than 32 layouts.
#define WIDE_BIT(position) (UINT64_C(1) << (position))

typedef enum { TYPE_F32, TYPE_F16, TYPE_I8, TYPE_U8, TYPE_I32, TYPE_COUNT } DataType;

// Values are computed as floats, which hold every integer up to this. An i32 beyond it reads as
// NaN, and is stored as INT32_MIN, so that it is never mistaken for a number.
enum { LARGEST_EXACT_INTEGER = 1 << 24 };

typedef enum {
    LAYOUT_BFYX,
    LAYOUT_BYXF,
    LAYOUT_YXFB,
    LAYOUT_FYXB,
    LAYOUT_FSV16, // b_fs_yx_fsv16
    LAYOUT_BF,
    LAYOUT_FB,
    LAYOUT_ANY, // stands for several concrete layers: see layer/variants.h
    // After these come Intel's other layouts. A layer with one can be explained, but not run.
    LAYOUT_FS_B_YX_FSV32 = LAYOUT_ANY + 9,
} Layout;

// The orders in which a kernel can ask for its weights. The letters run from the outermost axis.
typedef enum {
    WEIGHTS_OIYX,
    WEIGHTS_YXIO,
    WEIGHTS_IYXO,
    WEIGHTS_OYXI,
    WEIGHTS_OS_I_OSV16,   // for fc: outputs in slices of 16, innermost; i runs over f, y and x
    WEIGHTS_OS_IYX_OSV16, // the same order, under its name for convolutions
    WEIGHTS_LAYOUT_COUNT,
} WeightsLayout;

typedef enum { AXIS_B, AXIS_F, AXIS_Y, AXIS_X, AXIS_COUNT } Axis;

enum { FEATURE_BLOCK = 16 };

// A place for each element within a larger buffer, as in a transpose or a slice of another tensor.
typedef struct {
    int64_t pitch[AXIS_COUNT]; // all 0 for a tensor that is no view
    int64_t offset;
} StridedView;

typedef struct {
    DataType type;
    Layout layout;
    int64_t rank; // 4, or 2 when it is BxF; then y and x are 1
    int64_t size[AXIS_COUNT];
    int64_t before[AXIS_COUNT], after[AXIS_COUNT]; // the buffer's padding
    StridedView view;                              // in place of bfyx's own pitches
} Tensor;

// Steps through a buffer, in elements. In a blocked layout, pitch[AXIS_F] steps between blocks.
typedef struct {
    int64_t pitch[AXIS_COUNT];
    int64_t offset;   // of the first element; in a blocked layout, without the padding in f
    int64_t elements; // in the whole buffer
    bool blocked;
    int64_t features_before;
} Strides;

extern const Names type_names;
extern const Names layout_names;
extern const Names own_layout_names; // the first of those, up to `any`: what kernels are told
extern const Names weights_layout_names, axis_names;

int64_t type_bytes(DataType type);
bool type_is_integer(DataType type);
// 5 for a layout that a ParamsKey may name, but no tensor has.
int64_t layout_rank(Layout layout);
// The layout's axes, innermost first, as clDNN lists them; there are layout_rank() of them.
const Axis *layout_axes(Layout layout);

// Elements without the padding.
int64_t tensor_count(const Tensor *tensor);
bool tensor_padded(const Tensor *tensor);
void tensor_unpad(Tensor *tensor);
bool tensor_is_view(const Tensor *tensor);
// Gives a view its one spelling, which is none if it places the elements as bfyx does. Fails where
// two elements could share a place, or the tensor has padding or another layout.
bool tensor_complete_view(Tensor *tensor, Error *error);
// Whether the two hold the same elements at the same places of a buffer.
bool tensor_equal(const Tensor *a, const Tensor *b);
// For LAYOUT_ANY, those of bfyx.
Strides tensor_strides(const Tensor *tensor);
int64_t tensor_bytes(const Tensor *tensor);
// "1x64x56x56"
void tensor_append_shape(const Tensor *tensor, Text *text);
// "y1:1,x1:1"
void tensor_append_padding(const Tensor *tensor, Text *text);

static inline int64_t strides_index(const Strides *strides, int64_t b, int64_t f, int64_t y,
                                    int64_t x)
{
    int64_t index = strides->offset + b * strides->pitch[AXIS_B] + y * strides->pitch[AXIS_Y] +
                    x * strides->pitch[AXIS_X];
    if (!strides->blocked)
        return index + f * strides->pitch[AXIS_F];
    f += strides->features_before;
    return index + f / FEATURE_BLOCK * strides->pitch[AXIS_F] + f % FEATURE_BLOCK;
}
