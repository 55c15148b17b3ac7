// The arithmetic of quantised layers, and scales and zero points to verify them with.
#pragma once

#include "layer/quantized.h"
#include "reference/compute.h"

// quantized.c. These round as f32 does, since a later rounding to integers depends on the last bit.

// 0 for a layer that isn't quantised.
float quantized_input_zero(const Layer *layer, const Operands *operands);
float quantized_weights_zero(const Layer *layer, const Operands *operands, int64_t feature);
// From an exact sum to what the activation takes. `second` is a conv_eltwise's second input.
float quantized_finish_sum(const Layer *layer, const Operands *operands, double sum,
                           int64_t feature, float second);
// The sum or the product of the two, with their scales.
float quantized_combine(const Layer *layer, const float *scales, float first, float second);
// Turns activated values into an integer output's, short of saturating them. Without `rounds`, they
// keep their fractions. Returns how many steps of the output there are in 1; any other layer's
// values stay as they are.
double quantized_output(const Layer *layer, const Operands *operands, bool rounds, float *values,
                        int64_t count);

// quantized_data.c. `values` has each buffer's, by BufferId.

// The first set saturates nothing. The others bring every value to where the activation responds,
// and the last also saturates a few.
int quantized_data_sets(const Layer *layer);
// Draws the scales, the bias and a dynamic layer's range, for inputs and weights that are drawn.
void quantized_draw(const Layer *layer, uint64_t seed, float *const *values);
// Multiplies the output before its activation by a power of two, and changes the data to give that.
void quantized_multiply(const Layer *layer, float factor, float *const *values);
// Sets the output's scale and zero point so that its activated values span `share` of its type.
void quantized_fit_output(const Layer *layer, double share, float *const *values);
