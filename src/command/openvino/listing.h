// OpenVINO's layers as JSON.
#pragma once

#include "command/rows.h"
#include "context/openvino.h"

// Adds the fields of a row of `layers`.
void openvino_describe_layer(const OvCompiled *compiled, const OvLayer *layer, cJSON *row);
CommandHandler openvino_list_layers;
