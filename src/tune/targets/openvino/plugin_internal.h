// What the files of the plugin's target share.
#pragma once

#include "tune/targets/openvino/plugin.h"

// A kernel as it competes for one item.
typedef struct {
    TuneKernel kernel;
    int64_t index_count;
    int64_t odd_index;        // the baseline's, where it is not below the count
    const OvCandidate *known; // NULL if it wasn't probed
    int refusals_in_row;
    bool only_baseline; // the user left it out, or it has nothing more for this item
} PluginKernel;

typedef struct {
    char *signature; // the kernels and configurations of the item's layers
    TuneConfig config;
} SeenConfig;

// An item's state.
typedef struct {
    const OvLayer *layer;
    VECTOR(PluginKernel *) kernels;
    VECTOR(SeenConfig) seen;
} PluginItem;

// plugin_indices.c. The caller frees the kernel's tunables, and the kernel.
PluginKernel *plugin_kernel_new(const char *name, const PluginTuning *tuning,
                                const OvCandidate *known, int64_t baseline_index);
// Sets the choices that stand for the index.
void plugin_config_set_index(TuneConfig *config, int64_t index);
// Whether the choices stand for an index.
bool plugin_config_exists(const TuneConfig *config);
bool plugin_check_filters(const Strings *filters, Error *error);
bool plugin_config_passes(const TuneConfig *config, const Strings *filters);

// plugin_spaces.c
extern const TuneTarget plugin_target;

// plugin_trials.c
bool plugin_evaluate(TrialBatch *batch, Error *error);
// Whether it has failed so often, and never passed, that it isn't tried any more.
bool plugin_kernel_is_broken(const PluginTuning *tuning, const char *name);
// With the device to itself. It times inferences for about `timing_seconds`. `seconds` is set to
// how long it all took, once the device was free.
OvCompiled *plugin_compile_timed(const PluginTuning *tuning, const Cache *cache,
                                 double timing_seconds, Worker *worker, const Wait *wait,
                                 double *seconds, Error *error);

// plugin_cache.c
// Sets the tuning's cache and, unless it only reads, creates a missing store.
bool plugin_cache_open(PluginTuning *tuning, bool only_reads, Error *error);
// The entry of the layer's key in the device's section. `units` is its storage.
CacheAddress plugin_address(const PluginTuning *tuning, const OvLayer *layer, char units[24]);
PluginWinner plugin_winner_of(const TargetItem *item, const TuneConfig *config);
// Another cache, with these values; a NULL one removes the entry.
Cache *plugin_cache_with(const PluginTuning *tuning, const Cache *cache,
                         const PluginWinner *winners, size_t count);
bool plugin_store_best(void *owner, const DeviceGroup *group, BestToStore *bests, size_t count,
                       Task *task, Error *error);
// Gives the winners' entries the values that they had at the start.
bool plugin_take_back(PluginTuning *tuning, Error *error);

// plugin_check.c: fills the tuning's check, and takes the winners back if they fail it.
bool plugin_check_network(PluginTuning *tuning, Task *task, TuneResult *result, Error *error);
