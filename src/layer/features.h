// The features of a ParamsKey, and which of them a layer requires.
#pragma once

#include "layer/layer.h"

typedef enum {
    FEATURE_BATCHING,
    FEATURE_PITCHES,
    FEATURE_OFFSET,
    FEATURE_DIFFERENT_TYPES,
    FEATURE_DIFFERENT_WEIGHTS_TYPES,
    FEATURE_FP16_EMULATION,
    FEATURE_NO_BIAS,
    FEATURE_BIAS_PER_FEATURE,
    FEATURE_BIAS_PER_OUTPUT,
    FEATURE_DILATION,
    FEATURE_SPLIT,
    FEATURE_TRANSPOSED,
    FEATURE_QUANTIZATION,
    FEATURE_CALIBRATION,
    FEATURE_LOCAL,
    FEATURE_DEPTHWISE,
    FEATURE_GROUPED,
    FEATURE_ZERO_POINTS,
    FEATURE_STRIDE,
    FEATURE_BROADCAST,
    FEATURE_RW_OUT_OPT,
    FEATURE_QUANTIZED,
    FEATURE_WEIGHTS_ZP,
    FEATURE_DYNAMIC,
    FEATURE_VIEWS,
    FEATURE_COUNT,
} Feature;

extern const Names feature_names;

// Whether a concrete layer requires the feature. If so, and `why` isn't NULL, the cause is
// appended to it: "the input is padded in x".
bool features_require(const Layer *layer, bool device_has_fp16, Feature feature, Text *why);
// Returns `required`, and if it holds, appends the cause as above.
bool required_because(bool required, Text *why, const char *format, ...) PRINTF_LIKE(3, 4);
// A bit for each feature that it requires.
uint32_t features_of(const Layer *layer, bool device_has_fp16);
