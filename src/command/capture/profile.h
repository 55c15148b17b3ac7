// A capture as JSON.
#pragma once

#include "capture/capture.h"

// Adds `entry`, `launches`, `total_us`, `share`, the sizes, and `reason`: why it has no problem, or
// else why its local size is left alone.
void profile_describe_launch(const Capture *capture, const CapturedLaunch *launch, cJSON *row);
// Adds `capture`, with its totals, and `not_captured[]`.
void profile_describe(const Capture *capture, cJSON *data);
