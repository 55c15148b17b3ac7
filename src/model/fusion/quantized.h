// From the float steps of a quantised model to integer layers: see model/quantization.h.
#pragma once

#include "model/fusion/fusion.h"

// integer_steps.c, before any fusion. It leaves steps that nothing reads.
void fusion_read_bytes(Network *network);

// requantize.c. If the step works element by element on a view of a quantised fc's rows, it changes
// places with that view, so that it can be fused. Returns where the step is now.
Step *fusion_move_before_view(Fusion *fusion, Step *step);
// After the fusion of floats: a layer stores its output as the bytes that it would be
// quantised to, and a convolution takes on a quantised sum or product.
void fuse_quantize_steps(Fusion *fusion);

// quantized_constants.c, last: gives each quantised layer its integer weights, bias and scales.
bool fusion_pack_quantized(Network *network, Error *error);
