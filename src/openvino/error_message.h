// The GPU plugin's messages for a node that it can't compile, as users paste them: among other
// lines, wrapped, or escaped in a log.
#pragma once

#include "layer/layer.h"
#include "openvino/executed_layer.h"

enum { OV_MOST_MESSAGE_BYTES = 16 << 20, OV_MOST_MESSAGE_TENSORS = 64 };

typedef enum { OV_NO_KERNEL, OV_NO_LAYOUT } OvFailure;

typedef struct {
    OvFailure failure;
    char *node;
    char *primitive; // the plugin's name for the kind: "reorder"; "" when the message doesn't say
    char *operation; // the model's: "Convert"; likewise
    char *key;       // NULL for OV_NO_LAYOUT
    // The inputs and then the output. OV_NO_LAYOUT has only the output.
    VECTOR(OvTensor) tensors;
    size_t others; // how many further messages the text has
} OvErrorMessage;

bool openvino_message_found(const char *text);
// Reads the first one. Free it whether or not that succeeds.
bool openvino_message_parse(const char *text, OvErrorMessage *message, Error *error);
void openvino_message_free(OvErrorMessage *message);
