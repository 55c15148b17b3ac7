// What is tuned. The tuner, its journal and its progress know a target only through one table of
// operations, a TuneTarget. targets/layers.c is an example, and tests/unit/tune/fake_targets.h has
// two small ones.
//
// A target has rows. Rows with one key are one item, which is tuned once on each group of devices.
// An item has variants (often one), each with a stored best of its own, and a space of
// configurations for each kernel that competes. A run calls, in this order:
//
//   row_count, key    for every row, before anything else, on any thread
//   spaces, load_best for each item that the budget reaches, on the run's own thread
//   new_reference     before an item's first trial, and again if memory was short meanwhile
//   evaluate          on every worker's thread at once, without any lock held
//   store_best        on the run's own thread, whenever a best has changed, while trials go on
//   free_item         at the end, for each item that `key` described
//
// The tuner does the rest: the search, the budget, shards, the journal and resuming from it, the
// comparison of finalists, and the rule that nothing is stored that is slower than the default.
#pragma once

#include "tune/config.h"
#include "tune/search/surrogate.h"
#include "worker/trial_result.h"
#include "worker/worker.h"

enum { MOST_VARIANTS = 12 };

typedef struct TuneTarget TuneTarget;
typedef struct TargetItem TargetItem;

// Devices of one name and driver. They share their trials, their winners and their files.
typedef struct {
    VECTOR(const Device *) devices;
    char *store_path; // where the target keeps winners; the tuner never opens it
    char *journal_path;
} DeviceGroup;

// A kernel that competes for an item. Made by target_add_space.
typedef struct {
    const TargetItem *item;
    const TuneKernel *kernel;
    Space space;          // the target may remove choices from its dimensions
    Point start;          // tried first: the kernel's default, or the nearest that is allowed
    Points seeds;         // tried next, by every strategy
    Points hints;         // likely to be good, such as the winners of similar items
    int priority;         // only for the dry run to show
    double prior_penalty; // how much slower than the best it is presumed to be, as a logarithm
    bool last_resort;     // it is tried only if no other kernel passes
    bool named;           // the user asked for it, so it is stored even if the default is faster
} KernelSpace;

// What the store held for a variant before the run.
typedef struct {
    TuneConfig config;         // its kernel is NULL when there is none, or none that can run
    double time_us, spread_us; // 0 when it was never measured
    bool stale;                // it must be timed and written again
    int defaults_beaten;       // how many it was stored with; see BestToStore
} StoredBest;

// The tuner frees its strings and vectors. Each item's kernels must last until free_item, and one
// name means one TuneKernel within an item.
struct TargetItem {
    // Set by the tuner.
    const TuneTarget *target;
    void *owner; // the request's: the target's own state
    size_t row;  // the first with its key
    const DeviceGroup *group;
    const Device *device; // the group's first

    // Set by `key`.
    char *name, *key, *summary;
    double size;    // a guess at its time relative to the others', above 0; it also splits shards
    double repeats; // how often each of its rows runs, relative to the others; 0 means 1
    int family;     // items learn only from those of their family,
    Traits traits;  // and most from those with the nearest traits

    // Set by `spaces`.
    TuneVariant variants[MOST_VARIANTS];
    size_t variant_count;
    VECTOR(KernelSpace) spaces;
    char *failure; // why it has no space
    void *state;   // the target's
    // The configuration that runs when nothing is stored. It is timed first, a speed-up is relative
    // to it, and nothing slower is stored. It need not be in any space, and then it can't win.
    TuneConfig baseline;
    bool must_beat_baseline; // beyond the noise, or else the baseline is the winner

    // Set by `load_best`, which may also set the baseline. Arrays go by variant.
    StoredBest stored[MOST_VARIANTS];
    bool has_stale_record; // for `only_stale`; a stale StoredBest implies it
    char *skip_reason;     // it must not be tuned, as when its entry is pinned
    // Optional: more choices that a new entry would hide, and so has to beat. They are the one that
    // runs now though the item has no entry, and both of these for each variant.
    TuneConfig in_use, variant_defaults[MOST_VARIANTS], variants_in_use[MOST_VARIANTS];
};

typedef struct {
    const TargetItem *item;
    const void *reference; // from new_reference
    TuneConfig config;
    Effort effort;
    // Zeroed, for the target to fill: a time of a verified output, or a failure with its reason and
    // log. The strings are allocated, and the tuner frees them.
    TrialResult result;
} Evaluation;

// Evaluations for one worker, each of another item. Trials of some items and rounds of others'
// comparisons come mixed, and items that need nothing just now are absent.
typedef struct {
    void *owner;
    Worker *worker;         // this thread's; its process starts only if it is called
    double timeout_seconds; // of one launch
    Wait wait;
    Evaluation *evaluations;
    size_t count;
    // Set it when all have been given one failure whose cause is unknown, such as a crash. The
    // tuner then tries each half, until the failure belongs to one configuration.
    bool failed_together;
} TrialBatch;

typedef struct {
    const TargetItem *item;
    TuneConfig config;
    double time_us, spread_us;
    double replaces_us;       // the time that the store is believed to have for the variant, or 0
    uint32_t defaults_beaten; // a bit for each variant_defaults that it beat by notable_gain
    bool confirmed;           // its time is from a comparison
    char *refusal;            // for the target to set, allocated, when the store didn't take it
    // Where `config` has several launches: the fastest that passed with one, if any did.
    TuneConfig one_launch;
    double one_launch_us;
} BestToStore;

struct TuneTarget {
    const char *noun;     // for an item, in messages
    size_t largest_batch; // 1 when each item runs alone, SIZE_MAX when one trial times them all
    size_t most_workers;  // on a device, unless the request says; 0 for as many as have room
    size_t variant_codes; // each variant's code is below it; 0 when they are their positions
    double notable_gain;  // a factor, for BestToStore; 0 for none
    // Where a round of a comparison costs as much as a trial: how many trials of an item come
    // between two challenges, until the finals.
    int64_t trials_per_challenge;

    size_t (*row_count)(const void *owner);
    // Cheap, and the same on every machine.
    void (*key)(TargetItem *item);
    // Adds at least one variant, then the spaces, or else sets the failure.
    void (*spaces)(TargetItem *item);
    // A configuration's failure is a result. It returns false, with no result to free, only for
    // ERROR_INTERRUPTED, once the wait has ended, and for ERROR_DEVICE, when the device is lost.
    bool (*evaluate)(TrialBatch *batch, Error *error);
    // All are of one group. Failing ends the run.
    bool (*store_best)(void *owner, const DeviceGroup *group, BestToStore *bests, size_t count,
                       Task *task, Error *error);

    // The rest may be NULL.

    // Reads what is stored, and may add seeds and hints to the spaces.
    void (*load_best)(TargetItem *item);
    // Whether the constraints allow it. Asked very often, under the run's lock.
    bool (*fits)(const TargetItem *item, const TuneConfig *config);
    // What outputs are compared with, shared by all workers. The batch has one evaluation, which
    // only names the item. NULL fails the item, unless it was interrupted.
    void *(*new_reference)(const TrialBatch *batch, size_t *bytes, Error *error);
    void (*free_reference)(void *reference);
    // Whether it is its kernel's default, which replays start from. Without it, a space's start is.
    bool (*is_default)(const TargetItem *item, const TuneConfig *config);
    // Whether it has given a wrong result elsewhere, so that a pass in the journal doesn't count.
    bool (*is_known_wrong)(const TargetItem *item, const TuneConfig *config);
    // Whether something trivial runs on the batch's worker. Without it, a repeated hang is never
    // held against its configuration, since the device may be at fault.
    bool (*device_works)(const TrialBatch *batch);
    // How many it makes, or 0 where they cost nothing beyond its time.
    int (*launches)(const TargetItem *item, const TuneConfig *config);
    void (*free_item)(TargetItem *item);
};

// Takes over the strings. Its code is its position.
TuneVariant *target_add_variant(TargetItem *item, char *key, char *label);
// It allows every variant and value, and starts from the first of each. Valid until the next call.
KernelSpace *target_add_space(TargetItem *item, const TuneKernel *kernel);
// These two give NULL when there is none.
const TuneVariant *target_find_variant(const TargetItem *item, uint16_t code);
KernelSpace *target_find_space(const TargetItem *item, const char *kernel);
TuneConfig kernel_space_config(const KernelSpace *space, const Point *point);
// Whether it is its kernel's default.
bool target_is_default(const TargetItem *item, const TuneConfig *config);
void target_item_free(TargetItem *item);
