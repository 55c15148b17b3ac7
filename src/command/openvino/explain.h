// `explain`, `key` and `kernel configs` for OpenVINO's layers.
#pragma once

#include "command/rows.h"

CommandHandler openvino_explain_row, openvino_show_key, openvino_list_configs;
// These only say what to do instead.
CommandHandler openvino_refuse_list, openvino_refuse_what_if;
