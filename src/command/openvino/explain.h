// `explain`, `key` and `kernel configs` for OpenVINO's layers.
#pragma once

#include "command/rows.h"

CommandHandler openvino_explain_row, openvino_show_key, openvino_list_configs;
