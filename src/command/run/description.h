// A plan in words that need no tunescope: its buffers, and the launches that use them.
#pragma once

#include "catalog/plan.h"
#include "select/selector.h"

// Adds options, buffers[] and launches[].
void description_add(const Choice *choice, const Plan *plan, cJSON *object);
