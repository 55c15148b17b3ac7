// The concrete layers that `layout=any` stands for.
#pragma once

#include "layer/layer.h"

enum { MAX_VARIANTS = 12 };

typedef struct {
    Layer items[MAX_VARIANTS];
    size_t count;
} Variants;

// A concrete layer is its own only variant.
void variants_of(const Layer *layer, Variants *variants);
// The layer with these in place of LAYOUT_ANY.
Layer variant_with_layouts(const Layer *layer, Layout input, Layout output);
// What sets a concrete layer apart: "byxf", "bfyx>b_fs_yx_fsv16 padded". The caller frees it.
char *variant_label(const Layer *variant);
