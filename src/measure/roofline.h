// A device's measured limits, and how near to them a kernel comes.
#pragma once

#include "layer/layer.h"
#include "worker/worker.h"

typedef struct {
    double gflops;     // of f32 multiply-adds
    double gflops_f16; // on tensor cores; without them, the same as gflops
    double gb_per_s;   // reading more memory than the caches hold
} Roofline;

// What was last measured for this device and driver on this machine, if anything.
bool roofline_load(const Device *device, Roofline *roofline);
// Also saves it, where the data folder can be written.
bool roofline_measure(Worker *worker, const Wait *wait, Roofline *roofline, Error *error);
void roofline_to_json(const Roofline *roofline, cJSON *object);

// The least time that the limits allow. A kernel can beat it by doing less arithmetic than the
// layer's definition, as Winograd's does, or when its data stays in a cache.
double roofline_time_us(const Roofline *roofline, const Layer *layer);
bool roofline_is_memory_bound(const Roofline *roofline, const Layer *layer);
