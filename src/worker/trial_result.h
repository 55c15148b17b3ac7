// How much timing a trial is asked for, and what it gives, whatever was tried.
#pragma once

#include "base/json.h"

typedef enum {
    TRIAL_OK,
    TRIAL_BUILD_FAILED,
    TRIAL_LAUNCH_FAILED,
    TRIAL_WRONG,
    TRIAL_CRASHED,
    TRIAL_TIMEOUT,
    TRIAL_REFUSED, // the target ran something else in its place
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
    bool killed; // it crashed, but perhaps not through the kernel: see CALL_KILLED
} TrialResult;

extern const Names trial_status_names;

void trial_result_free(TrialResult *result);
