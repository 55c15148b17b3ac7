// What a kernel supports, or what a layer requires: a set for each of the ten checks.
#pragma once

#include "device/device.h"
#include "layer/layer.h"

// In the order of the checks.
typedef enum {
    KEY_FEATURES,
    KEY_CAPABILITIES, // those a kernel needs; in a layer's key, those the device has
    KEY_INPUT_TYPES,
    KEY_OUTPUT_TYPES,
    KEY_WEIGHTS_TYPES,
    KEY_OUTPUT_WEIGHTS_TYPES,
    KEY_INPUT_LAYOUTS,
    KEY_OUTPUT_LAYOUTS,
    KEY_WEIGHTS_LAYOUTS,
    KEY_OUTPUT_WEIGHTS_LAYOUTS,
    KEY_PART_COUNT,
} KeyPart;

typedef struct {
    uint64_t sets[KEY_PART_COUNT];
} ParamsKey;

// As a manifest spells the parts.
extern const Names key_part_names;
// The names of a part's bits.
const Names *params_key_names(KeyPart part);

ParamsKey params_key_of_layer(const Layer *concrete, const Device *device);
ParamsKey params_key_merge(const ParamsKey *a, const ParamsKey *b);
// Support: a bit for each part whose check fails, so 0 when the kernel supports the layer.
uint32_t params_key_failures(const ParamsKey *kernel, const ParamsKey *layer);
cJSON *params_key_to_json(const ParamsKey *key);
