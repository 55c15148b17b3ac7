// The ways in which each step could run, with what each would cost.
#pragma once

#include "model/network.h"
#include "model/plan/form.h"
#include "model/plan/schedule.h"

typedef struct {
    Choice choice; // a view has no kernel
    double cost_us;
    bool measured;
    Layer variant;                        // as it is tuned: before any padding for its neighbours
    int inputs[LAYER_MAX_INPUTS], output; // forms of the step's flows
} Candidate;

typedef VECTOR(Candidate) Candidates;

typedef struct {
    const Network *network;
    const Device *device;
    Forms *forms;           // for each flow
    Candidates *candidates; // for each step; none when no kernel can take it
} Alternatives;

// They must be freed after a failure too.
bool alternatives_find(const ScheduleRequest *request, Alternatives *all, Error *error);
void alternatives_free(Alternatives *all);

// From the sizes alone, so that tuning a reorder never changes the plan that called for it.
double estimate_reorder_us(const Tensor *form, const Device *device);
