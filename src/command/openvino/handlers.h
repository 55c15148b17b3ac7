// The commands that list, explain, time and tune OpenVINO's layers.
#pragma once

#include "command/rows.h"
#include "context/openvino.h"

CommandHandler openvino_list_layers, openvino_bench, openvino_tune;
CommandHandler openvino_explain_row, openvino_show_key, openvino_list_configs,
    openvino_cache_choices;
// These only say what to do instead.
CommandHandler openvino_refuse_list, openvino_refuse_what_if;

// Adds the fields of a row of `layers`.
void openvino_describe_layer(const OvCompiled *compiled, const OvLayer *layer, cJSON *row);
