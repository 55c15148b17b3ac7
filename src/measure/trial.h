// One trial: build a plan, check its output against the reference, then time it. The worker's side
// is worker/serve/served_trial.c, and the timing itself worker/serve/trial_timing.c.
#pragma once

#include "catalog/plan.h"
#include "measure/shared_reference.h"
#include "worker/memory_plan.h"
#include "worker/trial_result.h"
#include "worker/worker.h"

typedef struct {
    const Plan *plan;
    const Layer *layer;               // the plan's; NULL for a probe, which has no output
    const SharedReference *reference; // NULL to compute one for this trial alone
    Effort effort;
    double timeout; // for one launch, in seconds; a build gets that or the default, if longer
    Wait wait;
    const MemoryPlan *memory; // a problem's, in place of a layer; its data is in the reference
    bool only_loads;          // to see whether the kernel takes its arguments
} Trial;

// A kernel's failure is a result. These return false, with nothing to free, only for
// ERROR_INTERRUPTED, for ERROR_DEVICE, which means that the device is lost, and when they can't
// compute the reference.
//
// Every trial is compared in full, and again after its timing. A worker keeps its latest programs
// and buffers, so a trial that it has run before is cheap: alternate finalists on one worker.
bool trial_run(Worker *worker, const Trial *trial, TrialResult *result, Error *error);
// The build alone, which needs no layer and no reference.
bool trial_build(Worker *worker, const Trial *trial, TrialResult *result, Error *error);
