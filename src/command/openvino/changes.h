// `compare` for OpenVINO's layers.
#pragma once

#include "command/rows.h"
#include "openvino/run_comparison.h"

// Adds layers, different and retimed, and sets the status. Times alone leave it at 0.
void changes_describe(const LayerChanges *changes, Outcome *outcome);
CommandHandler openvino_compare;
