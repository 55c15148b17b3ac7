// What each kind of layer computes, on values in logical order, in double and on all cores.
// A cancelled task leaves the output unfinished.
#pragma once

#include "base/task.h"
#include "layer/layer.h"

typedef struct {
    const float *inputs[LAYER_MAX_INPUTS];
    const float *weights, *bias, *scales;
} Operands;

// The output before its activation.
void compute_layer(const Layer *layer, const Operands *operands, float *output, const Task *task);
// Applies the activation in place, and returns the RMS of the values before it.
double compute_activation(const Activation *activation, float *values, int64_t count,
                          const Task *task);
