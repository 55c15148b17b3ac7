// A distinct layer that a run tunes on one group: what competes, and what is known so far.
#pragma once

#include "layer/variants.h"
#include "measure/candidate.h"
#include "tune/tuner.h"

// A finished trial.
typedef struct {
    Candidate candidate;
    TrialStatus status;
    double time_us, spread_us; // 0 when it failed
    double seconds;            // into the run; 0 when it comes from the journal
    bool resumed;              // it comes from the journal
    bool confirmed;            // its time is from a comparison
    char *reason, *log;        // NULL unless it failed
} FinishedTrial;

// A failure in the journal that may have been the machine's.
typedef struct {
    FinishedTrial trial;
    uint64_t cause;
    bool was_confirmed;
    bool is_probe; // it is tried for all the confirmed ones of its cause
    bool waits;    // for that probe
} Retry;

// When a winner may be stored; see untuned.h.
typedef struct {
    enum { STORE_NOW, STORE_AT_END, STORE_ONCE_COMPARED, STORE_NEVER } when;
    const Kernel *faster; // for STORE_NEVER
    double faster_us;
} StoreVerdict;

// What the cache holds for a variant, or is about to.
typedef struct {
    Candidate candidate;       // its kernel is NULL when there is none
    double time_us, spread_us; // the latest known
    double recorded_us;        // what its record says; 0 when it has none
    double stored_us;          // what the file is believed to say of this variant
    bool was_stored;           // it was in the cache before the run
    bool stale;                // its record must be written anew once it has been timed
    bool needs_comparison;     // only a comparison can replace it
    bool confirmed;
    bool unsaved;
    bool has_entry;   // the variant has one of its own, from before the run or from it
    bool awaits_pass; // that entry failed, and nothing has passed since: it may be an outage
    int compared;     // how many defaults its record names
    StoreVerdict verdict;
    char *refusal; // why the cache didn't take it, or NULL
} BestConfig;

void finished_trial_free(FinishedTrial *trial);

typedef struct TuneItem TuneItem;

// What an arm of the search stands for.
typedef struct {
    const TuneItem *item;
    const Kernel *kernel;
    KernelSearch *arm;
    int priority;
    bool named;       // in full by --kernel, which asks for its entry even if that is slower
    bool last_resort; // it opts out of tuning
} KernelSpace;

struct TuneItem {
    const DeviceGroup *group;
    const Device *device; // the group's first
    const NamedLayer *layer;
    char *spec;
    Strings names; // of all the layers that it stands for

    Variants *variants; // NULL until it is prepared
    Search search;
    VECTOR(KernelSpace *) spaces;
    // The choice by priority, and the one before the run: of the layer, and of each variant. A
    // kernel is NULL where there is no choice, or the one before the run is an was_stored.
    Candidate baseline, in_use;
    Candidate variant_defaults[MAX_VARIANTS], variants_in_use[MAX_VARIANTS];
    VECTOR(FinishedTrial) finished, untuned_trials;
    VECTOR(Retry) retries;
    BestConfig bests[MAX_VARIANTS];
    bool has_stale_record;

    ItemState state;
    char *problem;
    Strings notes; // for the user, not yet passed on

    // The schedule's part.
    int64_t begun, pending;     // trials of this run
    int64_t resumed;            // trials from the journal
    int64_t failure_score;      // grows with each failure of this run
    double spent_seconds;       // by workers on its trials
    double rerun_seconds;       // a guess at one round of one finalist
    VECTOR(Candidate) returned; // proposed, but their thread lost its device
    bool may_have_challenger, in_comparison, had_final;
    bool may_lack_untuned, timing_untuned;
    bool changed; // since the progress last showed it

    SharedReference *reference;
    bool computing_reference;
};

typedef VECTOR(TuneItem *) TuneItems;

// The request's distinct layers in its shard, for each group, in the order of the request.
TuneItems items_list(const TuneRequest *request);
// Drops the prepared items that have no stale record.
void items_keep_stale(TuneItems *items);
void items_free(TuneItems *items);
// Tells each prepared item's search which others are most like it.
void item_find_similar(TuneItem *item, const TuneItems *items);
Traits traits_of_layer(const Layer *layer);
// A guess at its share of the network's time, for use before anything is timed.
double item_size(const TuneItem *item);

// Finds the kernels that compete and their spaces, or else fails the item.
void item_prepare(TuneItem *item, const TuneRequest *request);
// Ends its part in the run.
void item_close(TuneItem *item, ItemState state, const char *format, ...) PRINTF_LIKE(3, 4);
bool item_is_open(const TuneItem *item);
// Whether any of its trials has.
bool item_has_passed(const TuneItem *item);

// NULL for a kernel that doesn't compete.
KernelSpace *item_entrant(const TuneItem *item, const char *kernel);
// Its variant with the layouts and padding of that layer, or NULL.
const Layer *item_variant(const TuneItem *item, const Layer *like);
// NULL unless the candidate is in the space that is searched.
KernelSearch *item_arm(const TuneItem *item, const Candidate *candidate);
Point candidate_point(const Candidate *candidate);
// The layer is NULL when the item has no such variant.
Candidate space_candidate(const KernelSpace *entrant, const Point *point);
