// A layer's plan, as it travels to a worker.
#pragma once

#include "catalog/plan.h"
#include "worker/protocol.h"

// All but the constants, which the program repeats.
cJSON *wire_from_plan(const Plan *plan);
bool wire_to_plan(const cJSON *object, Plan *plan, Error *error);
