// The part of standings.h that picks who meets in a comparison.
#include "tune/winner/winner.h"

#include "tune/winner/untuned.h"

// Finalists are at most this much slower than the fastest trial. A CPU shares its cores and caches
// with everything else, so its times swing more than one trial's spread shows.
#define LEAST_FINALIST_RANGE 1.04
#define CPU_FINALIST_RANGE 1.5
#define SPREADS_IN_RANGE 5

enum { FINALISTS = 3 };

// A candidate can only win by beating its variant's best, who must therefore be there too.
static void add_with_best(TuneItem *item, const Candidate *candidate, Comparison *comparison)
{
    if (comparison->count + 2 > MOST_FINALISTS)
        return;
    comparison_add(comparison, &best_of_variant(item, candidate->layer)->candidate);
    comparison_add(comparison, candidate);
}

// The two whose ratio is the reported speed-up, which must compare times of one moment.
static void enter_leader_and_default(TuneItem *item, Comparison *comparison)
{
    // There is no leader while an entry that was set by thread has yet to be timed.
    const BestConfig *leader = best_of_item(item);
    if (leader)
        comparison_add(comparison, &leader->candidate);
    const FinishedTrial *baseline = item_trial(item, &item->baseline);
    if (baseline && baseline->status == TRIAL_OK)
        add_with_best(item, &baseline->candidate, comparison);
    untuned_add_finalists(item, leader, comparison);
}

bool finalists_pick_challenge(TuneItem *item, Comparison *comparison)
{
    const FinishedTrial *challenger = NULL;
    vector_each (trial, &item->finished) {
        const BestConfig *best = best_of_variant(item, trial->candidate.layer);
        if (trial->status == TRIAL_OK && !trial->confirmed && !trial->resumed &&
            best->needs_comparison && !candidate_equal(&best->candidate, &trial->candidate) &&
            (best->stale || best_is_clearly_beaten(trial, best)) &&
            (!challenger || trial->time_us < challenger->time_us))
            challenger = trial;
    }
    if (!challenger)
        return false;
    add_with_best(item, &challenger->candidate, comparison);
    // A CPU's speed drifts, so their earlier times don't compare with the duel's.
    if (item->device->type == DEVICE_CPU)
        enter_leader_and_default(item, comparison);
    return true;
}

bool finalists_pick(TuneItem *item, Comparison *comparison)
{
    const FinishedTrial *fastest[FINALISTS];
    size_t count = item_fastest_trials(item, fastest, FINALISTS);
    if (count == 0)
        return false;
    double range = item->device->type == DEVICE_CPU ? CPU_FINALIST_RANGE : LEAST_FINALIST_RANGE;
    double slowest_us = range * fastest[0]->time_us + SPREADS_IN_RANGE * fastest[0]->spread_us;
    enter_leader_and_default(item, comparison);
    for (size_t i = 0; i < count && fastest[i]->time_us < slowest_us; i++)
        add_with_best(item, &fastest[i]->candidate, comparison);
    for (BestConfig *each = item->bests; each < item->bests + MAX_VARIANTS; each++)
        if (each->candidate.kernel && (each->stale || each->recorded_us < slowest_us))
            comparison_add(comparison, &each->candidate);
    return true;
}
