// A layer as a list of small numbers, its params, which can be drawn, changed and shrunk one at a
// time while the shapes that depend on each other stay consistent. Zero is always the plainest.
#pragma once

#include "base/random.h"
#include "catalog/kernel.h"

typedef enum {
    // Choices.
    CASE_PARAM_KIND,
    CASE_PARAM_TYPE,
    CASE_PARAM_LAYOUT,
    CASE_PARAM_OUTPUT_TYPE,    // 0 for the input's, else 1 + the type
    CASE_PARAM_OUTPUT_LAYOUT,  // likewise
    CASE_PARAM_FURTHER_LAYOUT, // likewise, for the further inputs
    CASE_PARAM_ACTIVATION,
    CASE_PARAM_MODE, // among the kind's modes
    CASE_PARAM_BIAS,
    CASE_PARAM_SCALED,
    CASE_PARAM_TRANSPOSED,
    CASE_PARAM_CEIL,
    CASE_PARAM_IN_PLACE,
    CASE_PARAM_AXES,
    CASE_PARAM_BROADCAST, // a bit for each axis of each input
    CASE_PARAM_SHUFFLE,   // seeds a permutation, a new shape, or the sizes of concatenated inputs
    CASE_PARAM_PADDED_FOR_FILTER,
    // Sizes, less one.
    CASE_PARAM_FIRST_SIZE,
    CASE_PARAM_GROUPS = CASE_PARAM_FIRST_SIZE,
    CASE_PARAM_SPLIT,
    CASE_PARAM_BATCH,
    CASE_PARAM_FEATURES, // in a group
    CASE_PARAM_OUTPUT_FEATURES,
    CASE_PARAM_STRIDE, // these are y, then x
    CASE_PARAM_STRIDE2 = CASE_PARAM_STRIDE + 2,
    CASE_PARAM_DILATION = CASE_PARAM_STRIDE2 + 2,
    CASE_PARAM_WINDOW = CASE_PARAM_DILATION + 2,
    CASE_PARAM_PLANE = CASE_PARAM_WINDOW + 2,
    CASE_PARAM_COUNTED = CASE_PARAM_PLANE + 2, // top_k, an lrn's size, or a concat's further inputs
    // Amounts.
    CASE_PARAM_PAD, // top, left, bottom, right
    CASE_PARAM_EXTRA = CASE_PARAM_PAD + 4,
    CASE_PARAM_INPUT_PADDING = CASE_PARAM_EXTRA + 2, // before and after, for each axis
    CASE_PARAM_OUTPUT_PADDING = CASE_PARAM_INPUT_PADDING + 2 * AXIS_COUNT,
    CASE_PARAM_FURTHER_PADDING = CASE_PARAM_OUTPUT_PADDING + 2 * AXIS_COUNT,
    CASE_PARAM_COUNT = CASE_PARAM_FURTHER_PADDING + 2 * AXIS_COUNT,
} CaseParam;

typedef struct {
    int64_t params[CASE_PARAM_COUNT];
} CaseParams;

// Returns false when the layer would be impossible.
bool case_params_make_layer(const CaseParams *case_params, Layer *layer);

// Kinds, types and layouts come from the kernel's key. Sizes favour odd ones and those next to
// multiples of 8 and 16.
CaseParams case_params_draw(const Kernel *kernel, Random *random);
// Draws one group of related params again.
void case_params_redraw_some(CaseParams *case_params, const Kernel *kernel, Random *random);
