// How near a time comes to what the device's limits allow.
#pragma once

#include "layer/layer.h"
#include "measure/roofline.h"

// What one run must do. Either figure is 0 when it isn't known.
typedef struct {
    double flops, bytes;
    double tensor_rate; // of tensor cores on its type, as a share of their f16 rate; 0 for none
} Workload;

typedef enum { BOUND_ARITHMETIC, BOUND_MEMORY, BOUND_LAUNCH } Bound;

// A kernel can beat the least time by doing less arithmetic than the layer's definition, as
// Winograd's does, or when its data stays in a cache.
typedef struct {
    double least_us; // 0 when there is no answer
    Bound bound;     // the limit that sets it
    double share;    // of the roofline: the least time over the time
    double gain_us;  // never negative
} Headroom;

extern const Names bound_names;

Workload workload_of_layer(const Layer *layer);
Headroom headroom_of(const Roofline *roofline, Workload work, double time_us);
