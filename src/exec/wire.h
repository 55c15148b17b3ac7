// Plans as they travel to a worker.
#pragma once

#include "catalog/plan.h"

// All but the constants, which the program repeats.
cJSON *wire_from_plan(const Plan *plan);
// Free the plan even when this refuses a malformed one.
bool wire_to_plan(const cJSON *object, Plan *plan, Error *error);
