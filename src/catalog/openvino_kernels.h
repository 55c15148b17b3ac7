// The kernels of today's OpenVINO, as far as checking a versioned cache needs them: names, keys,
// the conditions that are sure, and what the indices mean. Their priorities aren't known.
#pragma once

#include "catalog/kernel.h"

bool openvino_kernels_load(KernelSet *kernels, Error *error);
