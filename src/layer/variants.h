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
// What sets a concrete layer apart: "byxf", "bfyx>b_fs_yx_fsv16 padded". The caller frees it.
char *variant_label(const Layer *variant);
