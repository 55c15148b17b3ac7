// Layers as a tuning target: the catalog's kernels compete for each variant of a layer, trials are
// checked against the host's reference, and winners go into a cache file.
#pragma once

#include "cache/edit/store_winners.h"
#include "layer/list.h"
#include "measure/candidate.h"
#include "tune/tuner.h"

// What a group of devices reads.
typedef struct {
    Cache *cache;   // as it was at the start; while it is NULL, layer_tuning_load reads the file
    Cache *offline; // may be NULL
    struct Neighbours *neighbours; // of `cache`
} LayerCaches;

// It points to itself, so it must stay where layer_tuning_init found it.
typedef struct {
    TuneRequest request;
    VECTOR(LayerCaches) caches; // one for each of the request's groups

    LayerList layers;
    bool layers_from_cache;     // layer_tuning_load adds those of the caches' records
    LayerList untuned_variants; // for a layer of the same name, the variant of an untuned run

    // Which kernels and configurations compete.
    const Catalog *catalog;
    VECTOR(TuneKernel) tune_kernels; // the catalog's, in its order
    Strings forced, denied, kernels; // shell patterns
    Strings config_filters;          // "NAME=VALUE/VALUE"

    bool overwrite; // replace pinned records and other programs' kernels
    // Writes winners to a cache file. It is called on the run's own thread.
    bool (*store)(void *context, Task *task, const char *path, Winner *winners, size_t count,
                  const StoreRules *rules, Error *error);
    void *store_context;
} LayerTuning;

extern const TuneTarget layer_target;

// Starts the budget's clock, and sets every default but the budget.
void layer_tuning_init(LayerTuning *tuning, const Catalog *catalog);
// Reads the caches, before tuner_run or tuner_dry_run and on their thread.
bool layer_tuning_load(LayerTuning *tuning, Error *error);
// Refuses a layer that is too large for one of the devices.
bool layer_tuning_check_sizes(const LayerTuning *tuning, Error *error);
void layer_tuning_free(LayerTuning *tuning);

// A journal's line for a trial that no tuning made. The caller deletes it.
cJSON *layer_journal_line(const Candidate *candidate, const Device *device,
                          const TrialResult *result);
// Adds the journal's keys of the layer's variants.
void layer_add_journal_keys(const Layer *layer, Map *keys);
