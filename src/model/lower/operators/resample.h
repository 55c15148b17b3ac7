// Resizing, once the sizes are known.
#pragma once

#include "model/lower/emit.h"

#define RULE "coordinate_transformation_mode"

typedef struct {
    Shape input, output;
    double scales[MAX_RANK]; // as the coordinates use them, which the sizes may have rounded off
    double starts[MAX_RANK], ends[MAX_RANK]; // of the region that is cropped, as shares of the axis
} Resizing;

bool resample_is_nearest(const Node *node);
// By the current node's mode and rules.
Operand resample(Lowering *lowering, Operand x, const Resizing *resizing);
