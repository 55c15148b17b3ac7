// Quantised layers: a tensor of i8 or u8 stands for (element - zero point) × scale. The scales and
// zero points are data, in the buffer `scales`, so layers of one shape share their spec, their
// tuning and their program. man/tunescope-layers.5 has the arithmetic.
#pragma once

#include "layer/layer.h"

// Positions in the buffer. kernels/include/quantized.cl has the same.
typedef enum {
    QUANT_INPUT_ZERO,
    QUANT_OUTPUT_SCALE, // divides; but with weights it is the reciprocal, and multiplies
    QUANT_OUTPUT_ZERO,
    QUANT_FIRST_SCALE, // of the input, or in a conv_eltwise of the convolution's result
    QUANT_SECOND_SCALE,
    QUANT_SECOND_SHIFT,
    QUANT_MIDDLE_ZERO, // a conv_eltwise rounds its convolution's result, adds this and saturates
    QUANT_MIDDLE_LEAST,
    QUANT_MIDDLE_MOST,
    // With weights, a scale for each output feature follows, and then with weights_zp a zero point.
    QUANT_FEATURES = 16,
} QuantPosition;

// Positions in the second input of a layer with dynamic=yes, which a quantize_range computes.
enum { RANGE_SCALE, RANGE_ZERO, RANGE_VALUES };

bool layer_is_quantized(const Layer *layer);
// The floats in the buffer `scales`, of any layer.
int64_t layer_scales_count(const Layer *layer);
// Its inputs, without the range of a layer with dynamic=yes: that has one type, shape and layout.
int layer_data_inputs(const Layer *layer);
// For layer_complete: gives a layer with dynamic=yes that input, and refuses fields that conflict.
bool quantized_complete(Layer *layer, Error *error);
