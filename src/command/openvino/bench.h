// `bench` for OpenVINO's layers.
#pragma once

#include "command/rows.h"

CommandHandler openvino_bench;
