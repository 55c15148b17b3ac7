// Lets tensors that are never live together share a buffer.
#pragma once

#include "model/plan/schedule.h"

// For a schedule that has a buffer for each tensor.
void share_buffers(Schedule *schedule);
