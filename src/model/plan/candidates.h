// The ways in which each step could run, with what each would cost.
#pragma once

#include "model/network.h"
#include "model/plan/form.h"
#include "model/plan/schedule.h"

typedef struct {
    Choice choice;                        // a view has no kernel
    double cost_us;                       // what the search weighs, which is not always fit to show
    bool timed;                           // the cost comes from a cache record
    Layer variant;                        // as it is tuned: before any padding for its neighbours
    int inputs[LAYER_MAX_INPUTS], output; // forms of the step's flows
} StepCandidate;

typedef VECTOR(StepCandidate) StepCandidates;

typedef struct {
    const Network *network;
    const Device *device;
    Forms *forms;               // for each flow
    StepCandidates *candidates; // for each step; none when no kernel can take it
    Map overrides;              // the positions of the request's, by name
} Alternatives;

// They must be freed after a failure too.
bool alternatives_find(const ScheduleRequest *request, Alternatives *all, Error *error);
void alternatives_free(Alternatives *all);

// The candidate's own time if that is known, and otherwise an estimate.
double candidate_expected_us(const StepCandidate *candidate, const Device *device);
// From the sizes alone, so that tuning a reorder never changes the plan that called for it.
double estimate_reorder_us(const Tensor *form, const Device *device);
