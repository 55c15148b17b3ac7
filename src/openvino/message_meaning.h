// What one of the plugin's error messages tells of the node: its layer, and what a kernel for it
// has to support.
#pragma once

#include "openvino/error_message.h"

typedef struct {
    const char *name; // as `key` calls it, or "fp16" or "dynamic_shapes"
    char *why;
} OvRequirement;

typedef struct {
    const char *kind; // ours where we have it, else the plugin's; NULL if the message doesn't say
    bool has_layer;
    Layer layer;
    VECTOR(OvRequirement) requirements;
    Strings notes; // why there is no layer, what stands in for what it omits, and likely causes
} OvMessageMeaning;

OvMessageMeaning openvino_message_meaning(const OvErrorMessage *message);
void openvino_meaning_free(OvMessageMeaning *meaning);
// "input 2", "output"; the caller frees it.
char *openvino_message_role(const OvErrorMessage *message, const OvTensor *tensor);
