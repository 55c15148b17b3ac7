// The live state of a tuning run, for the fronts to show. The run changes it only on the main
// thread, so that thread reads it without a lock, and steers the run by setting the fields marked
// as controls. It outlives the run.
#pragma once

#include "measure/trial.h"

typedef enum {
    TUNING_PHASE_COVERING, // giving every layer a first verified entry
    TUNING_PHASE_SEARCHING,
    TUNING_PHASE_FINALS, // re-timing the finalists
    TUNING_PHASE_ENDED,
} TuningPhase;

typedef enum {
    ITEM_WAITING,
    ITEM_TUNING,
    ITEM_DONE,
    ITEM_SKIPPED,
    ITEM_FAILED, // no kernel is usable, or none passed
} ItemState;

enum { MOST_LEADERS = 10, LOGS_PER_STATUS = 8 };

// A finished trial.
typedef struct {
    double seconds; // since the run began; 0 for one that the journal supplied
    double time_us; // 0 when it failed
    double best_us; // of the layer so far; 0 before the first success
    TrialStatus outcome;
} TrialPoint;

typedef struct {
    char *kernel, *variant, *config;
    int64_t index;
    double time_us, spread_us, gflops;
    bool confirmed; // re-timed in a final
    bool saved;     // it is the winner that the cache has
} TopTrial;

typedef struct {
    TrialStatus outcome;
    char *kernel, *variant, *config;
    char *message, *log; // never NULL
} FailedTrial;

// How much of the variation in the leading kernel's times one tunable explains.
typedef struct {
    char *name;
    double share; // the shares add up to 1
    int64_t best_value;
} TunableImportance;

// Equal layers share one of these.
typedef struct {
    char *name; // of the first
    char *spec, *device;
    int64_t count; // how many of the layers asked for it stands for
    ItemState state;
    bool skip;                     // a wish
    char *problem;                 // why it failed or was skipped, or NULL
    double fraction, seconds_left; // of the share of the budget that it is expected to get
    double default_time_us;        // 0 while unknown
    int64_t outcomes[TRIAL_STATUS_COUNT];
    VECTOR(TrialPoint) points;
    VECTOR(TopTrial) leaders;             // the fastest first; the saved one is always there
    VECTOR(FailedTrial) failures;         // the first few of each outcome
    VECTOR(TunableImportance) importance; // the largest first; empty until there are enough trials
} ItemProgress;

typedef struct TuneProgress {
    TuningPhase phase;
    bool paused, stop;             // controls
    double budget_seconds;         // a wish; 0 for no limit
    double seconds;                // time in a pause doesn't count
    double seconds_left, fraction; // negative while unknown
    double trials_per_second;
    size_t current; // the layer of the latest trial, which `tune skip` skips by default
    VECTOR(ItemProgress) layers;
} TuneProgress;

extern const Names tuning_phase_names, item_state_names;

// The saved winner; else the fastest trial; else NULL.
const TopTrial *item_progress_best(const ItemProgress *layer);
// All but the layers.
void progress_to_json(const TuneProgress *progress, cJSON *object);
// With `detailed`, its points, leaders, failures and importance as well.
void progress_layer_to_json(const ItemProgress *layer, bool detailed, cJSON *object);
void progress_add_failures(const ItemProgress *layer, cJSON *object);
void item_progress_free(ItemProgress *layer);
// Accepts NULL.
void tune_progress_free(TuneProgress *progress);
