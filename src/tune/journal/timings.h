// The timings file of a device, in the data folder. It has a journal's lines, for the measurements
// that are no trials: those of `bench`, of `race`, and of a tuning's comparisons.
#pragma once

#include "tune/journal/line.h"

// The first four are a line's `by`.
typedef enum {
    TIMED_BY_TRIAL,
    TIMED_BY_COMPARISON,
    TIMED_BY_BENCH,
    TIMED_BY_RACE,
    TIMED_BY_CACHE, // a record says so
    TIMED_BY_RUN,   // of the whole model
} TimedBy;

// A comparison adds this member to the line of the configuration that runs without tuning.
#define TIMINGS_UNTUNED "untuned"

extern const Names timed_by_names;

// Adds the device's files, the older first. They may not exist.
void timings_add_paths(const Device *device, Strings *paths);
// Turns a trial's line into one of these, and appends it to the array.
void timings_add_line(cJSON *lines, cJSON *line, TimedBy by);
// It waits for no lock and no disk, so any thread may call it.
bool timings_append(const Device *device, const cJSON *lines, Error *error);
