// Earlier output of `bench --json`, with which new times are compared.
#pragma once

#include "worker/trial_result.h"

typedef struct Baseline Baseline;

typedef struct {
    double time_us; // 0 when the baseline has none for the layer
    double spread_us;
    double tolerance; // the slowdown that is allowed, as a share
} BaselineTime;

// The last output of `bench` in the file, which may hold other commands' too.
Baseline *baseline_load(const char *path, Error *error);
Baseline *baseline_parse(const char *text, const char *path, Error *error);
void baseline_free(Baseline *baseline);
// The name of the device that was timed, or "".
const char *baseline_device(const Baseline *baseline);

// Of the row with that spec, preferring the one with that name too. A row without a spec goes by
// its name.
BaselineTime baseline_find(const Baseline *baseline, const char *name, const char *spec,
                           double tolerance);
// Whether it is slower by more than the tolerance, and by more than the noise of the two.
bool baseline_regressed(const BaselineTime *baseline, const Timing *timing);
