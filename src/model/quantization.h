// What the lowering knows of a model's scales and zero points. It emits a quantised model as float
// steps between quantize steps, which is right as it stands; fusion then makes integer layers.
#pragma once

#include "model/array.h"

// Of a whole tensor: an element stands for (element - zero) × scale.
typedef struct {
    float scale, zero;
    bool fixed; // by the file, rather than by a run's inputs; only then may layers depend on them
} Quantization;

#define UNQUANTIZED ((Quantization){1, 0, true})

// A flow of floats that a flow of i8 or u8 holds too.
typedef struct {
    bool exists;
    int flow;
    Quantization quantization;
    bool dynamic; // the flow `range` has the scale and the zero point instead
    int range;
} ByteSource;

typedef struct {
    Quantization input, second, output;
    // Of a conv_eltwise that rounds its convolution's result to the output's type.
    bool rounds_middle;
    Quantization middle;
    // For a step that dequantises floats: the type that holds them, or f32 if that isn't known.
    DataType whole_type;
    // For weights that are the floats of 8-bit ones: a value for each output feature, with the zero
    // points as an i8's. The scales have no elements for any other weights.
    Array weights_scales, weights_zeros;
    bool weights_zp;
} StepQuantization;
