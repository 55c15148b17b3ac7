// A tuning run: searches for the fastest kernel and configuration of each of a target's items
// within one budget, and stores each winner as soon as it is known.
#pragma once

#include "tune/result.h"
#include "tune/search/search.h"
#include "tune/target.h"

typedef struct {
    const TuneTarget *target;
    void *owner;                // for the target's operations
    VECTOR(DeviceGroup) groups; // each tunes every item

    Strategy strategy;
    uint64_t seed;
    double started;          // by clock_now: when the budget began to run
    double budget_seconds;   // 0 for no limit
    double reserved_seconds; // of the budget, for what the caller does after the run
    double timeout_seconds;  // of one launch
    int64_t most_trials;     // new ones, for each item; 0 for no limit
    int64_t workers;         // on all devices together; 0 for as many as there is room for
    int64_t shard, shards;   // from 1; both 0 for all items
    bool only_stale;         // leave out the items that have no stale record
    bool fresh;              // ignore the journal's trials
    bool keeps_comparisons;  // in the devices' timings files, for a later session to show

    // May be NULL. Called about ten times a second on the thread that owns the progress, and may
    // set its controls.
    void (*on_progress)(TuneProgress *progress, void *context);
    void *progress_context;
} TuneRequest;

// A kernel's space, as a dry run describes it.
typedef struct {
    char *kernel;
    int priority;
    bool last_resort;
    int64_t variants, points, valid;
    bool estimated;       // `valid` comes from a sample
    cJSON *start;         // the configuration that is tried first
    TunableList tunables; // with the values that would be searched
} SpaceSummary;

typedef struct {
    ItemProgress item;
    VECTOR(SpaceSummary) spaces;
} DryRunItem;

typedef VECTOR(DryRunItem) DryRun;

// Adds the device to its group. A new group takes over `store_path`, and with no `journal_path` has
// its journal beside that.
bool tune_request_add_device(TuneRequest *request, const Device *device, char *store_path,
                             const char *journal_path, Error *error);
// Gives a request that nothing else would end the usual budget.
void tune_request_default_budget(TuneRequest *request);
void tune_request_free(TuneRequest *request);

// The progress of a run that hasn't started.
TuneProgress *tuner_new_progress(const TuneRequest *request);
// Blocks until the run ends. `progress`, which may be NULL, belongs to the task's owner: with a
// NULL task that is the caller, who needs no main loop. A cancelled run succeeds with what it has;
// one that loses its devices or can't write its files fails, and keeps what it had written.
bool tuner_run(const TuneRequest *request, Task *task, TuneProgress *progress, TuneResult *result,
               Error *error);
// Which items, kernels and spaces the run would search. Free the result after a failure too.
bool tuner_dry_run(const TuneRequest *request, Task *task, DryRun *result, Error *error);
void dry_run_free(DryRun *result);
