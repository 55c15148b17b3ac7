// A tuning run: searches for each layer's fastest kernel and configuration within one budget, and
// threads over each winner as soon as it is known.
#pragma once

#include "base/task.h"
#include "cache/edit/store_winners.h"
#include "catalog/catalog.h"
#include "layer/list.h"
#include "tune/progress.h"
#include "tune/search/search.h"

// Devices of one name and driver. They share their trials, their records and their files.
typedef struct {
    VECTOR(const Device *) devices;
    char *cache_path, *journal_path;
    Cache *cache;                  // as it was at the start; NULL until tune_request_load reads it
    Cache *offline;                // may be NULL
    struct Neighbours *neighbours; // of `cache`
} DeviceGroup;

typedef struct {
    const Catalog *catalog;
    VECTOR(DeviceGroup) groups; // each tunes every layer
    LayerList layers;
    bool layers_from_cache;     // tune_request_load adds those of the caches' records
    LayerList untuned_variants; // for a layer of the same name, the variant of an untuned run

    // Which kernels and configurations compete.
    Strings forced, denied, kernels; // shell patterns
    Strings config_filters;          // "NAME=VALUE/VALUE"

    Strategy strategy;
    uint64_t seed;
    double started;         // by clock_now: when the budget began to run
    double budget_seconds;  // 0 for no limit
    double timeout_seconds; // of one launch
    int64_t most_trials;    // new ones, for each layer; 0 for no limit
    int64_t workers;        // on all devices together; 0 for as many as there is room for
    int64_t shard, shards;  // from 1; both 0 for all layers
    bool only_stale;        // leave out the layers that have no stale record
    bool fresh;             // ignore the journal's trials
    bool overwrite;         // replace pinned records and other programs' kernels

    // Writes winners to the group's cache file. It is called on the run's own thread.
    bool (*store)(void *context, Task *task, const DeviceGroup *group, Winner *winners,
                  size_t count, const StoreRules *rules, Error *error);
    void *store_context;
} TuneRequest;

// Reads the caches, on the run's thread.
bool tune_request_load(TuneRequest *request, Error *error);
// The progress of a run that hasn't started.
TuneProgress *tuner_new_progress(const TuneRequest *request);
// Blocks until the run ends. `progress` belongs to the task's owner, who steers the run through it.
// Adds the outcome to `report`. A cancelled run succeeds with what it has; one that loses its
// devices or can't write its files fails, and keeps what it had written.
bool tuner_run(const TuneRequest *request, Task *task, TuneProgress *progress, cJSON *report,
               Error *error);
// Adds to `report` which layers, kernels and spaces the run would search, and runs nothing.
bool tuner_dry_run(const TuneRequest *request, Task *task, cJSON *report, Error *error);
void tune_request_free(TuneRequest *request);
