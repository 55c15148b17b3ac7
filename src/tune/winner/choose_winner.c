#include "tune/winner/winner.h"

#include <math.h>

#define LEAST_MARGIN 0.005
#define SURE_MARGIN 0.05
#define CPU_SURE_MARGIN 0.3
// A record from before the run is left as it is unless its time is off by this factor.
#define TOLERATED_DRIFT 1.25

BestConfig *best_of_variant(TuneItem *item, const TuneVariant *variant)
{
    return &item->bests[variant - item->info.variants];
}

bool best_is_known(const BestConfig *best)
{
    return best->recorded_us > 0 && best->verdict.when != STORE_ONCE_COMPARED;
}

static bool is_better(const BestConfig *best, const BestConfig *other)
{
    bool refused = best->verdict.when == STORE_NEVER;
    if (refused != (other->verdict.when == STORE_NEVER))
        return !refused;
    return best->recorded_us < other->recorded_us;
}

const BestConfig *best_of_item(const TuneItem *item)
{
    const BestConfig *winner = NULL;
    for (const BestConfig *each = item->bests; each < item->bests + MOST_VARIANTS; each++)
        if (best_is_known(each) && (!winner || is_better(each, winner)))
            winner = each;
    return winner;
}

static void mark_for_writing(BestConfig *best)
{
    best->recorded_us = best->time_us;
    best->recorded_spread_us = best->spread_us;
    best->stale = false;
    best->unsaved = true;
}

static void set_best(BestConfig *best, const FinishedTrial *trial)
{
    best->config = trial->config;
    best->time_us = trial->time_us;
    best->spread_us = trial->spread_us;
    best->confirmed = trial->confirmed;
    best->was_stored = false;
    mark_for_writing(best);
}

// The variants' records are compared with each other, so their times must be of one age.
static void refresh_records(TuneItem *item)
{
    bool any_new = false;
    for (size_t i = 0; i < MOST_VARIANTS; i++)
        any_new |= item->bests[i].config.kernel && !item->bests[i].was_stored;
    for (BestConfig *each = item->bests; each < item->bests + MOST_VARIANTS; each++) {
        if (!each->confirmed || each->time_us == each->recorded_us)
            continue;
        bool first_comparison = !each->defaults_beaten && untuned_defaults_beaten(item, each);
        if (any_new || each->stale || first_comparison ||
            fabs(log(each->time_us / each->recorded_us)) > log(TOLERATED_DRIFT))
            mark_for_writing(each);
    }
}

bool best_is_clearly_beaten(const FinishedTrial *trial, const BestConfig *best)
{
    double noise = hypot(trial->spread_us, best->spread_us) / 2;
    return best->time_us - trial->time_us > fmax(noise, LEAST_MARGIN * best->time_us);
}

// Until the final, which settles smaller gains. One lucky trial among many must not replace it.
static bool keeps_baseline(const TuneItem *item, const FinishedTrial *trial, const BestConfig *best)
{
    double margin = item->info.device->type == DEVICE_CPU ? CPU_SURE_MARGIN : SURE_MARGIN;
    return item->info.must_beat_baseline &&
           tune_config_equal(&best->config, &item->info.baseline) &&
           best->time_us - trial->time_us <=
               fmax(2 * hypot(trial->spread_us, best->spread_us), margin * best->time_us);
}

static void drop_best(TuneItem *item, BestConfig *best, TrialStatus status, const char *reason)
{
    TuneConfig failed = best->config;
    const FinishedTrial *runner_up = NULL;
    vector_each (trial, &item->finished)
        if (trial->status == TRIAL_OK && trial->config.variant == failed.variant &&
            (!runner_up || trial->time_us < runner_up->time_us))
            runner_up = trial;
    *best = (BestConfig){
        .stored_us = best->stored_us, .has_entry = best->has_entry, .refusal = best->refusal};
    best->awaits_pass = best->has_entry && status != TRIAL_WRONG;
    if (runner_up)
        set_best(best, runner_up);
    strings_printf(&item->notes, "%s: the cache's choice, %s, failed: %s", item->info.name,
                   failed.kernel->name, reason);
}

static void inform_search(TuneItem *item, const FinishedTrial *trial)
{
    KernelSearch *search = search_find_kernel(&item->search, trial->config.kernel->name);
    Point point = tune_config_point(&trial->config);
    kernel_search_record(search, &point, trial->time_us);
    item->changed = true;
}

static void note_pass(TuneItem *item)
{
    for (size_t i = 0; i < MOST_VARIANTS; i++)
        item->bests[i].awaits_pass = false;
}

void best_add_trial(TuneItem *item, FinishedTrial trial)
{
    vector_push(&item->finished, trial);
    item->resumed += trial.resumed;
    item->may_have_challenger = item->may_lack_untuned = true;
    inform_search(item, &trial);
    if (trial.status == TRIAL_OK && !trial.resumed)
        note_pass(item);
    BestConfig *best = best_of_variant(item, trial.config.variant);
    bool is_best = tune_config_equal(&best->config, &trial.config);
    if (trial.status != TRIAL_OK) {
        if (is_best)
            drop_best(item, best, trial.status, trial.reason);
        if (item->info.must_beat_baseline && tune_config_equal(&trial.config, &item->info.baseline))
            item_close(item, ITEM_FAILED, "the default, which a winner must beat, failed: %s",
                       trial.reason);
    } else if (is_best) {
        best->time_us = trial.time_us;
        best->spread_us = trial.spread_us;
        if (best->stale)
            mark_for_writing(best);
    } else if (!best->config.kernel ||
               (!best->needs_comparison && best_is_clearly_beaten(&trial, best) &&
                !keeps_baseline(item, &trial, best))) {
        set_best(best, &trial);
    }
}

// Replaces the result of a trial that had passed with its outcome in a comparison.
static void revise(TuneItem *item, FinishedTrial outcome)
{
    FinishedTrial *searched = finished_trial_find(&item->finished, &outcome.config);
    FinishedTrial *trial =
        searched ? searched : finished_trial_find(&item->untuned_trials, &outcome.config);
    if (!trial || trial->status != TRIAL_OK) {
        finished_trial_free(&outcome);
        return;
    }
    outcome.seconds = trial->seconds;
    outcome.resumed = trial->resumed;
    *trial = outcome;
    if (searched)
        inform_search(item, trial);
}

static void record_failure(TuneItem *item, const Finalist *finalist)
{
    const FinishedTrial *failure = &finalist->failure;
    revise(item, (FinishedTrial){finalist->config, failure->status,
                                 .reason = xstrdup(failure->reason), .log = xstrdup(failure->log)});
    BestConfig *best = best_of_variant(item, finalist->config.variant);
    if (tune_config_equal(&best->config, &finalist->config))
        drop_best(item, best, failure->status, failure->reason);
}

static FinishedTrial outcome_of(const Comparison *comparison, const Finalist *finalist)
{
    return (FinishedTrial){.config = finalist->config,
                           .time_us = comparison_time_us(comparison, finalist),
                           .spread_us = comparison_spread_us(comparison, finalist),
                           .confirmed = true};
}

// The default needs no proof against a winner of this run, which should never be the slower one.
static bool needs_proof(const TuneItem *item, const BestConfig *best, const TuneConfig *challenger)
{
    return best->needs_comparison &&
           (best->was_stored || !tune_config_equal(challenger, &item->info.baseline));
}

static void choose_for_variant(const TuneItem *item, BestConfig *best, const Comparison *comparison)
{
    const Finalist *current = comparison_find(comparison, &best->config), *winner = current;
    if (!current)
        return;
    for (const Finalist *each = comparison->finalists;
         each < comparison->finalists + comparison->count; each++)
        if (!each->failed && each->config.variant == current->config.variant &&
            finished_trial_find(&item->finished, &each->config) &&
            comparison_time_us(comparison, each) < comparison_time_us(comparison, winner) &&
            (!needs_proof(item, best, &each->config) ||
             comparison_beats(comparison, each, current)))
            winner = each;
    const Finalist *baseline =
        item->info.must_beat_baseline ? comparison_find(comparison, &item->info.baseline) : NULL;
    if (baseline && !baseline->failed && !comparison_beats(comparison, winner, baseline))
        winner = baseline;
    FinishedTrial outcome = outcome_of(comparison, winner);
    if (winner != current)
        set_best(best, &outcome);
    best->time_us = outcome.time_us;
    best->spread_us = outcome.spread_us;
    best->confirmed = best->needs_comparison = true;
}

// An entry can't be taken back, so one that loses to a choice that it hides is replaced by that.
static void restore_untuned(TuneItem *item, const FinishedTrial *untuned,
                            const Comparison *comparison)
{
    BestConfig *own = best_of_variant(item, untuned->config.variant);
    const BestConfig *entry = own->has_entry ? own : best_of_item(item);
    if (!entry || !entry->has_entry || !comparison_find(comparison, &entry->config) ||
        !comparison_find(comparison, &untuned->config) || !untuned_is_faster(item, untuned, entry))
        return;
    set_best(own, untuned);
    own->needs_comparison = own->has_entry = true;
}

void best_apply_comparison(TuneItem *item, const Comparison *comparison)
{
    item->changed = true;
    for (size_t i = 0; i < comparison->count; i++) {
        const Finalist *finalist = &comparison->finalists[i];
        if (finalist->failed)
            record_failure(item, finalist);
        else if (comparison_is_decided(comparison))
            revise(item, outcome_of(comparison, finalist));
    }
    if (comparison_is_decided(comparison)) {
        for (size_t i = 0; i < comparison->count; i++)
            if (!comparison->finalists[i].failed)
                note_pass(item);
        for (size_t i = 0; i < MOST_VARIANTS; i++)
            choose_for_variant(item, &item->bests[i], comparison);
        vector_each (untuned, &item->untuned_trials)
            restore_untuned(item, untuned, comparison);
        refresh_records(item);
    }
    untuned_review(item);
    item->may_lack_untuned = true;
}
