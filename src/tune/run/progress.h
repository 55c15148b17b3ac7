// The live state of a tuning run, for the fronts to show. The run changes it only on the main
// thread, so that thread reads it without a lock, and steers the run by setting the fields marked
// as wishes. It outlives the run.
#pragma once

#include "worker/trial.h"

typedef enum {
    TUNING_PHASE_COVERING, // giving every layer a first verified entry
    TUNING_PHASE_SEARCHING,
    TUNING_PHASE_FINALS, // re-timing the finalists
    TUNING_PHASE_ENDED,
} TuningPhase;

typedef enum {
    BOARD_WAITING,
    BOARD_TUNING,
    BOARD_DONE,
    BOARD_SKIPPED,
    BOARD_FAILED, // no kernel is usable, or none passed
} BoardState;

enum { BOARD_MOST_LEADERS = 10, BOARD_LOGS_PER_OUTCOME = 8 };

// A finished trial.
typedef struct {
    double seconds; // since the run began; 0 for one that the journal supplied
    double time_us; // 0 when it failed
    double best_us; // of the layer so far; 0 before the first success
    TrialStatus outcome;
} BoardPoint;

typedef struct {
    char *kernel, *variant, *config;
    int64_t index;
    double time_us, spread_us, gflops;
    bool confirmed; // re-timed in a final
    bool saved;     // it is the winner that the cache has
} BoardLeader;

typedef struct {
    TrialStatus outcome;
    char *kernel, *variant, *config;
    char *message, *log; // never NULL
} BoardFailure;

// How much of the variation in the leading kernel's times one tunable explains.
typedef struct {
    char *name;
    double share; // the shares add up to 1
    int64_t best_value;
} BoardImportance;

// Equal layers share one of these.
typedef struct {
    char *name; // of the first
    char *spec, *device;
    int64_t count; // how many of the layers asked for it stands for
    BoardState state;
    bool skip;                     // a wish
    char *problem;                 // why it failed or was skipped, or NULL
    double fraction, seconds_left; // of the share of the budget that it is expected to get
    double default_time_us;        // 0 while unknown
    int64_t outcomes[TRIAL_STATUS_COUNT];
    VECTOR(BoardPoint) points;
    VECTOR(BoardLeader) leaders;        // the fastest first; the saved one is always there
    VECTOR(BoardFailure) failures;      // the first few of each outcome
    VECTOR(BoardImportance) importance; // the largest first; empty until there are enough trials
} BoardLayer;

typedef struct TuningBoard {
    TuningPhase phase;
    bool paused, stop;             // wishes
    double budget_seconds;         // a wish; 0 for no limit
    double seconds;                // time in a pause doesn't count
    double seconds_left, fraction; // negative while unknown
    double trials_per_second;
    size_t current; // the layer of the latest trial, which `tune skip` skips by default
    VECTOR(BoardLayer) layers;
} TuningBoard;

extern const Names tuning_phase_names, board_state_names;

// The saved winner; else the fastest trial; else NULL.
const BoardLeader *board_layer_best(const BoardLayer *layer);
// All but the layers.
void board_to_json(const TuningBoard *board, cJSON *object);
// With `detailed`, its points, leaders, failures and importance as well.
void board_layer_to_json(const BoardLayer *layer, bool detailed, cJSON *object);
void board_add_failures(const BoardLayer *layer, cJSON *object);
void board_layer_free(BoardLayer *layer);
// Accepts NULL.
void board_free(TuningBoard *board);
