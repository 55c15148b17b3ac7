// Data for a layer with weights, in which every sum is near one value, whatever the bias. Each
// output meets one large product, in the first input feature of its group. The other products are
// small, or, being integers, cancel in pairs. Either way, a mistake in any of them shows.
#pragma once

#include "layer/layer.h"

enum { MAX_TAP_PATTERNS = 4 };

typedef struct {
    int pattern;         // which taps are large, from 1
    double value, reach; // the sums lie within value ± reach
} SumTarget;

// Padding can leave no tap that every output meets, and it then takes several patterns.
int dominant_tap_patterns(const Layer *layer);
// Changes drawn values, which then need rounding to their types.
void dominant_taps_apply(const Layer *layer, const SumTarget *target, float *input, float *weights,
                         float *scales);
