// The part of winner.h that picks the configurations of a comparison.
#include "tune/winner/winner.h"

// Finalists are at most this much slower than the fastest trial. A CPU shares its cores and caches
// with everything else, so its times swing more than one trial's spread shows.
#define LEAST_FINALIST_RANGE 1.04
#define CPU_FINALIST_RANGE 1.5
#define SPREADS_IN_RANGE 5

enum { FINALISTS = 3 };

// A configuration can only win by beating its variant's best, which must therefore be there too.
static void add_with_best(TuneItem *item, const TuneConfig *config, Comparison *comparison)
{
    if (comparison->count + 2 > MOST_FINALISTS)
        return;
    comparison_add(comparison, &best_of_variant(item, config->variant)->config);
    comparison_add(comparison, config);
}

// The two whose ratio is the reported speed-up, which must compare times of one moment.
static void add_winner_and_default(TuneItem *item, Comparison *comparison)
{
    // There is no winner while an entry that was set by hand has yet to be timed.
    const BestConfig *winner = best_of_item(item);
    if (winner)
        comparison_add(comparison, &winner->config);
    const FinishedTrial *baseline = finished_trial_find(&item->finished, &item->info.baseline);
    if (baseline && baseline->status == TRIAL_OK)
        add_with_best(item, &baseline->config, comparison);
    untuned_add_finalists(item, winner, comparison);
}

bool finalists_pick_challenge(TuneItem *item, Comparison *comparison)
{
    const FinishedTrial *challenger = NULL;
    vector_each (trial, &item->finished) {
        const BestConfig *best = best_of_variant(item, trial->config.variant);
        if (trial->status == TRIAL_OK && !trial->confirmed && !trial->resumed &&
            best->needs_comparison && !tune_config_equal(&best->config, &trial->config) &&
            (best->stale || best_is_clearly_beaten(trial, best)) &&
            (!challenger || trial->time_us < challenger->time_us))
            challenger = trial;
    }
    if (!challenger)
        return false;
    add_with_best(item, &challenger->config, comparison);
    // A CPU's speed drifts, so their earlier times don't compare with this comparison's.
    if (item->info.device->type == DEVICE_CPU)
        add_winner_and_default(item, comparison);
    return true;
}

bool finalists_pick(TuneItem *item, Comparison *comparison)
{
    const FinishedTrial *fastest[FINALISTS];
    size_t count = item_fastest_trials(item, fastest, FINALISTS);
    if (count == 0)
        return false;
    double range =
        item->info.device->type == DEVICE_CPU ? CPU_FINALIST_RANGE : LEAST_FINALIST_RANGE;
    double slowest_us = range * fastest[0]->time_us + SPREADS_IN_RANGE * fastest[0]->spread_us;
    add_winner_and_default(item, comparison);
    for (size_t i = 0; i < count && fastest[i]->time_us < slowest_us; i++)
        add_with_best(item, &fastest[i]->config, comparison);
    for (BestConfig *each = item->bests; each < item->bests + MOST_VARIANTS; each++)
        if (each->config.kernel && (each->stale || each->recorded_us < slowest_us))
            comparison_add(comparison, &each->config);
    return true;
}
