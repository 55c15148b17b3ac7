// The orders in which a kernel can ask for its weights. The letters run from the outermost axis.
#pragma once

#include "base/names.h"

typedef enum {
    WEIGHTS_OIYX,
    WEIGHTS_YXIO,
    WEIGHTS_IYXO,
    WEIGHTS_OYXI,
    WEIGHTS_OS_I_OSV16,   // for fc: outputs in slices of 16, innermost; i runs over f, y and x
    WEIGHTS_OS_IYX_OSV16, // the same order, under its name for convolutions
    WEIGHTS_LAYOUT_COUNT,
} WeightsLayout;

extern const Names weights_layout_names;
