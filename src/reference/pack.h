// Moves values between their logical order and the buffers that kernels use. The logical order is
// dense floats: b, f, y, x for a tensor, and o, i, y, x (layer_weights_shape) for weights.
#pragma once

#include "catalog/kernel.h"

// The values in a buffer before BUFFER_SCRATCH, without padding; 0 when the layer lacks it.
int64_t buffer_value_count(const Layer *layer, BufferId id);
// Writes all tensor_bytes of an input: the values, zeros in the padding of y and x and in unused
// lanes, and in the padding of b and f or the gaps of a view a value that spoils any result.
void pack_input(const Tensor *tensor, const float *values, void *buffer);
// Writes the values alone, and leaves the padding as it is.
void pack_values(const Tensor *tensor, const float *values, void *buffer);
void unpack_values(const Tensor *tensor, const void *buffer, float *values);

size_t pack_weights_bytes(const Layer *layer, WeightsLayout layout);
// In layer_weights_type. Zeros fill the last slice of a sliced layout.
void pack_weights(const Layer *layer, WeightsLayout layout, const float *weights, void *buffer);
