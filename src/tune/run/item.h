// A distinct layer that a run tunes on one site: what competes, and what is known so far.
#pragma once

#include "layer/variants.h"
#include "tune/targets/candidate.h"
#include "tune/tuner.h"

// A finished trial.
typedef struct {
    Candidate candidate;
    TrialStatus status;
    double time_us, spread_us; // 0 when it failed
    double seconds;            // into the run; 0 when it comes from the journal
    bool resumed;              // it comes from the journal
    bool confirmed;            // its time is from a contest
    char *reason, *log;        // NULL unless it failed
} Attempt;

// A failure in the journal that may have been the machine's.
typedef struct {
    Attempt attempt;
    uint64_t cause;
    bool was_confirmed;
    bool is_probe; // it is tried for all the confirmed ones of its cause
    bool waits;    // for that probe
} Retry;

// When a winner may be stored; see untuned.h.
typedef struct {
    enum { ADMIT_NOW, ADMIT_AT_END, ADMIT_ONCE_COMPARED, ADMIT_NEVER } when;
    const Kernel *faster; // for ADMIT_NEVER
    double faster_us;
} Admission;

// What the cache holds for a variant, or is about to.
typedef struct {
    Candidate candidate;       // its kernel is NULL when there is none
    double time_us, spread_us; // the latest known
    double recorded_us;        // what its record says; 0 when it has none
    double stored_us;          // what the file is believed to say of this variant
    bool incumbent;            // it was in the cache before the run
    bool stale;                // its record must be written anew once it has been timed
    bool defended;             // only a contest can replace it
    bool confirmed;
    bool unsaved;
    bool has_entry;   // the variant has one of its own, from before the run or from it
    bool awaits_pass; // that entry failed, and nothing has passed since: it may be an outage
    int compared;     // how many defaults its record names
    Admission admission;
    char *refusal; // why the cache didn't take it, or NULL
} Champion;

void attempt_free(Attempt *attempt);

typedef struct Subject Subject;

// What an arm of the search stands for.
typedef struct {
    const Subject *subject;
    const Kernel *kernel;
    Arm *arm;
    int priority;
    bool named;       // in full by --kernel, which asks for its entry even if that is slower
    bool last_resort; // it opts out of tuning
} Entrant;

struct Subject {
    const Site *site;
    const Device *device; // the site's first
    const NamedLayer *layer;
    char *spec;
    Strings names; // of all the layers that it stands for

    Variants *variants; // NULL until it is prepared
    Search search;
    VECTOR(Entrant *) entrants;
    // The choice by priority, and the one before the run: of the layer, and of each variant. A
    // kernel is NULL where there is no choice, or the one before the run is an incumbent.
    Candidate baseline, in_use;
    Candidate variant_defaults[MAX_VARIANTS], variants_in_use[MAX_VARIANTS];
    VECTOR(Attempt) attempts, comparisons;
    VECTOR(Retry) retries;
    Champion champions[MAX_VARIANTS];
    bool has_stale_record;

    ItemState state;
    char *problem;
    Strings notes; // for the user, not yet passed on

    // The schedule's part.
    int64_t begun, pending;     // trials of this run
    int64_t resumed;            // trials from the journal
    int64_t strikes;            // grows with each failure of this run
    double spent_seconds;       // by workers on its trials
    double rerun_seconds;       // a guess at one round of one finalist
    VECTOR(Candidate) returned; // proposed, but their hand lost its device
    bool may_have_challenger, in_contest, had_final;
    bool may_lack_untuned, comparing;
    bool changed; // since the board last showed it

    SharedReference *reference;
    bool computing_reference;
};

typedef VECTOR(Subject *) Subjects;

// The request's distinct layers in its shard, for each site, in the order of the request.
Subjects subjects_list(const TuneRequest *request);
// Drops the prepared subjects that have no stale record.
void subjects_keep_stale(Subjects *subjects);
void subjects_free(Subjects *subjects);
// Tells each prepared subject's search which others are most like it.
void subject_find_relatives(Subject *subject, const Subjects *subjects);
Traits traits_of_layer(const Layer *layer);
// A guess at its share of the network's time, for use before anything is timed.
double subject_size(const Subject *subject);

// Finds the kernels that compete and their spaces, or else fails the subject.
void subject_prepare(Subject *subject, const TuneRequest *request);
// Ends its part in the run.
void subject_close(Subject *subject, ItemState state, const char *format, ...) PRINTF_LIKE(3, 4);
bool subject_is_open(const Subject *subject);
// Whether any of its trials has.
bool subject_has_passed(const Subject *subject);

// NULL for a kernel that doesn't compete.
Entrant *subject_entrant(const Subject *subject, const char *kernel);
// Its variant with the layouts and padding of that layer, or NULL.
const Layer *subject_variant(const Subject *subject, const Layer *like);
// NULL unless the candidate is in the space that is searched.
Arm *subject_arm(const Subject *subject, const Candidate *candidate);
Point candidate_point(const Candidate *candidate);
// The layer is NULL when the subject has no such variant.
Candidate entrant_candidate(const Entrant *entrant, const Point *point);
