// A row of any kind, with its time. No time is ever taken from another kernel, version of it,
// configuration, variant, device or driver.
#pragma once

#include "context/times/kept_times.h"
#include "measure/headroom.h"
#include "openvino/compile.h"

typedef struct {
    double time_us, spread_us; // 0 when unknown
    TimedBy by;
    time_t at; // 0 when unknown
} RowTime;

// It owns its strings.
typedef struct {
    // What its kind says of it. All but the name may be missing.
    char *name, *kind;
    char *spec;   // equal rows share it, and a baseline knows the row by it
    char *kernel; // that runs
    char *config; // as known_config_text gives it; without it, the index names the configuration
    int64_t index;
    bool is_tuned;          // a cache's entry makes that choice
    Strings keys;           // of its variants in the journal
    size_t own_keys;        // the first so many stand for the variant that runs
    char *fingerprint;      // of all its kernels, unless it has the next
    const Catalog *catalog; // of its kernels
    Workload work;
    double launches;     // of a captured program; 0 counts as one
    RowTime given;       // by a cache's record, or by a run of the model
    bool given_is_fresh; // measured along with the listing, so nothing else is preferred

    // Set by timed_row_update.
    RowTime time;
    Headroom headroom;
    BaselineTime baseline;
} TimedRow;

// The selector is the one that made the choice. `run` may be NULL.
TimedRow timed_row_of_choice(const char *name, const Layer *layer, const Choice *choice,
                             const Selector *selector, const MeasuredTimes *run);
// Adds the keys of the layer's other variants, which only evidence and past tuning need.
void timed_row_add_variants(TimedRow *row, const Layer *layer);
TimedRow timed_row_of_plugin_layer(const OvLayer *layer, const OvInstallation *installation);
void timed_row_free(TimedRow *row);

// NULL for a kernel that it doesn't have.
const char *timed_row_fingerprint(const TimedRow *row, const char *kernel);
// The latest measurement of what it runs, which may have failed; or NULL.
const KnownTime *timed_row_known(const TimedRow *row, const KnownTimes *known);
// The kernel's best on any of the row's variants, which may have failed; or NULL.
const KnownTime *timed_row_best(const TimedRow *row, const KnownTimes *known, const char *kernel);
// Its time is that of `bench` or `race`, else the cache's, else a run's, else a trial's.
void timed_row_update(TimedRow *row, const TimeSources *sources);
// Empty for NULL, or for a failure.
RowTime row_time_of(const KnownTime *known);
