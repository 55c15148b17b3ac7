// A layer as a list of small numbers, its genes, which can be drawn, changed and shrunk one at a
// time while the shapes that depend on each other stay consistent. Zero is always the plainest.
#pragma once

#include "base/random.h"
#include "catalog/kernel.h"

typedef enum {
    // Choices.
    GENE_KIND,
    GENE_TYPE,
    GENE_LAYOUT,
    GENE_OUTPUT_TYPE,    // 0 for the input's, else 1 + the type
    GENE_OUTPUT_LAYOUT,  // likewise
    GENE_FURTHER_LAYOUT, // likewise, for the further inputs
    GENE_ACTIVATION,
    GENE_MODE, // among the kind's modes
    GENE_BIAS,
    GENE_SCALED,
    GENE_TRANSPOSED,
    GENE_CEIL,
    GENE_IN_PLACE,
    GENE_AXES,
    GENE_BROADCAST, // a bit for each axis of each input
    GENE_SHUFFLE,   // seeds a permutation, a new shape, or the sizes of concatenated inputs
    GENE_PADDED_FOR_FILTER,
    // Sizes, less one.
    GENE_FIRST_SIZE,
    GENE_GROUPS = GENE_FIRST_SIZE,
    GENE_SPLIT,
    GENE_BATCH,
    GENE_FEATURES, // in a group
    GENE_OUTPUT_FEATURES,
    GENE_STRIDE, // these are y, then x
    GENE_STRIDE2 = GENE_STRIDE + 2,
    GENE_DILATION = GENE_STRIDE2 + 2,
    GENE_WINDOW = GENE_DILATION + 2,
    GENE_PLANE = GENE_WINDOW + 2,
    GENE_COUNTED = GENE_PLANE + 2, // top_k, an lrn's size, or a concat's further inputs
    // Amounts.
    GENE_PAD, // top, left, bottom, right
    GENE_EXTRA = GENE_PAD + 4,
    GENE_INPUT_PADDING = GENE_EXTRA + 2, // before and after, for each axis
    GENE_OUTPUT_PADDING = GENE_INPUT_PADDING + 2 * AXIS_COUNT,
    GENE_FURTHER_PADDING = GENE_OUTPUT_PADDING + 2 * AXIS_COUNT,
    GENE_COUNT = GENE_FURTHER_PADDING + 2 * AXIS_COUNT,
} Gene;

typedef struct {
    int64_t genes[GENE_COUNT];
} Recipe;

// Returns false when the layer would be impossible.
bool recipe_make_layer(const Recipe *recipe, Layer *layer);

// Kinds, types and layouts come from the kernel's key. Sizes favour odd ones and those next to
// multiples of 8 and 16.
Recipe recipe_draw(const Kernel *kernel, Random *random);
// Draws one group of related genes again.
void recipe_redraw_some(Recipe *recipe, const Kernel *kernel, Random *random);
