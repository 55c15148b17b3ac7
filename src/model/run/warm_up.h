// Builds a schedule's programs on other workers, from the last backwards, while the graph's own
// worker goes forwards. Drivers keep what they compile on disk, so it then finds them ready.
#pragma once

#include "model/plan/schedule.h"
#include "worker/graph.h"

typedef struct WarmUp WarmUp;

WarmUp *warm_up_new(const Schedule *schedule, const GraphSettings *settings);
// Call it before the graph's worker takes each placement. The others start once builds prove slow.
void warm_up_advance(WarmUp *warm_up, size_t position);
// Waits for the builds that are under way.
void warm_up_free(WarmUp *warm_up);
