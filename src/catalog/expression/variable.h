// What expressions and kernel sources know about a layer and a device.
#pragma once

#include "device/device.h"
#include "layer/layer.h"

// A variable is its position here: "input.pitch.y", "k.x", "device.gpu".
const Names *variable_names(void);
int64_t variable_value(size_t variable, const Layer *layer, const Device *device);
// The names of its values, when it is a type, a layout or the like; otherwise NULL.
const Names *variable_value_names(size_t variable);
// False for the variables of a third or later input that the layer lacks.
bool variable_concerns(size_t variable, const Layer *layer);

// "INPUT_PITCH_Y" for input.pitch.y, and "TYPE_F32" for f32 with a prefix. The caller frees it.
char *macro_name(const char *prefix, const char *name);

// The names that stand for numbers, each set with the prefix of its macros.
typedef struct {
    const char *prefix;
    const Names *names;
} ConstantSet;

// Ended by one without a prefix.
extern const ConstantSet constant_sets[];
