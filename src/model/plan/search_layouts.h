// Picks a candidate for every step, so that the steps and the reorders between them cost least.
#pragma once

#include "model/plan/candidates.h"

// Every step must have a candidate. Returns the position of each step's; the caller frees them.
// NULL once the task is cancelled.
int *search_layouts(const Alternatives *all, const Task *task);
