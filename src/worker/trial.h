// One trial: build a plan, check its output against the reference, then time it.
#pragma once

#include "catalog/plan.h"
#include "worker/shared_reference.h"
#include "worker/worker.h"

typedef enum {
    TRIAL_OK,
    TRIAL_BUILD_FAILED,
    TRIAL_LAUNCH_FAILED,
    TRIAL_WRONG,
    TRIAL_CRASHED,
    TRIAL_TIMEOUT,
    TRIAL_STATUS_COUNT,
} TrialStatus;

enum { MAX_SAMPLES = 64, DEFAULT_TIMEOUT_SECONDS = 30 };

// A sample is one batch of launches, divided by their count. A batch lasts about a millisecond, or
// is one launch of a slower kernel.
typedef struct {
    int samples;       // at least so many, unless that takes seconds; 0 verifies without timing
    double seconds;    // and more of them, up to MAX_SAMPLES, until this has passed
    double give_up_us; // stop as soon as the kernel is clearly slower than this; 0 never does
} Effort;

// For a time that is reported rather than searched with.
#define EFFORT_CAREFUL ((Effort){.samples = 15, .seconds = 0.25})

typedef struct {
    const Plan *plan;
    const Layer *layer; // the concrete one that the plan was made for
    const SharedReference
        *problem; // that serves the layer; NULL only for a probe, which has no output
    Effort effort;
    double timeout; // for one launch, in seconds; a build gets that or the default, if longer
    Wait wait;
} Trial;

typedef struct {
    double median_us;
    double spread_us; // the median absolute deviation, scaled to match a standard deviation
    double samples_us[MAX_SAMPLES];
    int sample_count;
    int batch;    // launches in a sample
    bool gave_up; // the times are rough, and the output was checked only before them
} Timing;

typedef struct {
    TrialStatus status;
    char *reason;     // one line; NULL when the status is TRIAL_OK
    char *log;        // the build log, then whatever the driver printed; never NULL
    cJSON *resources; // for each launch, what the driver says that it uses; NULL unless it built
    Timing timing;
    double worst_error;                                   // as a share of the tolerance
    double build_seconds, verify_seconds, timing_seconds; // on the wall clock, waiting included
} TrialResult;

extern const Names trial_status_names;

// A kernel's failure is a result. These return false, with nothing to free, only for
// ERROR_INTERRUPTED and for ERROR_DEVICE, which means that the device is lost.
//
// Every trial is compared in full, and again after its timing. A worker keeps its latest programs
// and buffers, so a trial that it has run before is cheap: alternate finalists on one worker.
bool trial_run(Worker *worker, const Trial *trial, TrialResult *result, Error *error);
// The build alone, which needs no layer and no problem.
bool trial_build(Worker *worker, const Trial *trial, TrialResult *result, Error *error);
void trial_result_free(TrialResult *result);
