// An item that a run tunes on one group of devices: what its target says of it, and what is known
// so far.
#pragma once

#include "tune/tuner.h"

typedef struct {
    TuneConfig config;
    TrialStatus status;
    double time_us, spread_us; // 0 when it failed
    double seconds;            // into the run; 0 when it comes from the journal
    bool resumed;              // it comes from the journal
    bool confirmed;            // its time is from a comparison
    char *reason, *log;        // NULL unless it failed
} FinishedTrial;

typedef VECTOR(FinishedTrial) FinishedTrials;

// A failure in the journal that may have been the machine's.
typedef struct {
    FinishedTrial trial;
    uint64_t cause;
    bool was_confirmed;
    bool is_probe; // it is tried for all the confirmed ones of its cause
    bool waits;    // for that probe
} Retry;

// When a best may be stored; see winner/untuned.c.
typedef struct {
    enum { STORE_NOW, STORE_AT_END, STORE_ONCE_COMPARED, STORE_NEVER } when;
    const TuneKernel *faster; // for STORE_NEVER
    double faster_us;
} StoreVerdict;

// What the store holds for a variant, or is about to.
typedef struct {
    TuneConfig config;                      // its kernel is NULL when there is none
    double time_us, spread_us;              // the latest known
    double recorded_us, recorded_spread_us; // what its record says, or will; 0 when it has none
    double stored_us;                       // what the file is believed to say of this variant
    bool was_stored;                        // before the run
    bool stale;                             // its record must be written anew once it is timed
    bool needs_comparison;                  // a faster trial alone doesn't replace it
    bool confirmed;
    bool unsaved;
    bool has_entry;        // the variant has one of its own, from before the run or from it
    bool awaits_pass;      // that entry failed, and nothing has passed since: it may be an outage
    int defaults_beaten;   // how many its record names
    TuneConfig one_launch; // what this run has stored as that; see BestToStore
    StoreVerdict verdict;
    char *refusal; // why the store didn't take it, or NULL
} BestConfig;

typedef struct {
    TargetItem info;
    Strings names;       // of all the rows that it stands for
    VECTOR(size_t) rows; // the same, by their numbers
    size_t position;     // among the run's items
    bool prepared;

    Search search;                           // its kernels are in the order of the spaces
    FinishedTrials finished, untuned_trials; // the latter are outside the search, and can't win
    VECTOR(Retry) retries;
    BestConfig bests[MOST_VARIANTS];

    ItemState state;
    char *problem;
    Strings notes; // for the user, not yet passed on

    // The schedule's part.
    int64_t begun, pending;      // trials of this run
    int64_t next_challenge;      // the value of `begun` from which there may be one
    int64_t resumed;             // trials from the journal
    int64_t failure_score;       // grows with each failure of this run
    double spent_seconds;        // by workers on its trials
    double rerun_seconds;        // a guess at one round of one finalist
    VECTOR(TuneConfig) returned; // proposed, but their thread got no result
    bool may_have_challenger, in_comparison, had_final;
    bool may_lack_untuned, timing_untuned;
    bool changed; // since the progress last showed it

    void *reference;
    size_t reference_bytes;
    bool computing_reference;
} TuneItem;

typedef VECTOR(TuneItem *) TuneItems;

// The request's distinct items in its shard, for each group, in the order of the rows.
TuneItems items_list(const TuneRequest *request);
// Drops the prepared items that have no stale record.
void items_keep_stale(TuneItems *items);
void items_free(TuneItems *items);
// Asks the target for the spaces and for what is stored. That may close the item.
void item_prepare(TuneItem *item, const TuneRequest *request);
// Tells a prepared item's search which others are most like it.
void item_find_similar(TuneItem *item, const TuneItems *items);
// A guess at its share of the whole time, for use before anything is timed.
double item_size(const TuneItem *item);
// Ends its part in the run.
void item_close(TuneItem *item, ItemState state, const char *format, ...) PRINTF_LIKE(3, 4);
bool item_is_open(const TuneItem *item);
// Whether any of its trials has.
bool item_has_passed(const TuneItem *item);
void item_drop_reference(TuneItem *item);

KernelSearch *item_search_of(const TuneItem *item, const KernelSpace *space);
// NULL unless the configuration is in the space that is searched.
KernelSearch *item_search_with(const TuneItem *item, const TuneConfig *config);
// Fills `fastest` with the fastest successes, in order, and returns how many.
size_t item_fastest_trials(const TuneItem *item, const FinishedTrial **fastest, size_t most);
// NULL when the configuration isn't among them.
FinishedTrial *finished_trial_find(const FinishedTrials *trials, const TuneConfig *config);
void finished_trial_free(FinishedTrial *trial);

// item_progress.c: all but the fraction and the seconds left. The caller frees it.
ItemProgress item_progress_of(const TuneItem *item);
// resume.c: gives the group's open items the journal's trials that still hold. It writes nothing.
bool resume_from_journal(const TuneItems *items, const DeviceGroup *group,
                         const TuneRequest *request, Task *task, Error *error);
