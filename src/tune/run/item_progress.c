#include "tune/run/item_progress.h"

#include "tune/winner/winner.h"
#include "tune/winner/untuned.h"
#include "tune/search/importance.h"

#include <string.h>

// Failures that say the same of the same kernel are shown once.
static void add_failure(ItemProgress *layer, const FinishedTrial *trial)
{
    const Candidate *candidate = &trial->candidate;
    size_t shown = 0;
    vector_each (failure, &layer->failures) {
        shown += failure->outcome == trial->status;
        if (shown == LOGS_PER_STATUS || (strcmp(failure->kernel, candidate->kernel->name) == 0 &&
                                         strcmp(failure->message, trial->reason) == 0))
            return;
    }
    vector_push(&layer->failures,
                (FailedTrial){
                    .outcome = trial->status,
                    .kernel = xstrdup(candidate->kernel->name),
                    .variant = variant_label(candidate->layer),
                    .config = config_format(candidate->kernel, &candidate->config),
                    .message = xstrdup(trial->reason),
                    .log = xstrdup(trial->log),
                });
}

static void add_trials(ItemProgress *layer, const TuneItem *item)
{
    double best_us = 0;
    vector_each (trial, &item->finished) {
        if (trial->status != TRIAL_OK)
            add_failure(layer, trial);
        else if (best_us == 0 || trial->time_us < best_us)
            best_us = trial->time_us;
        layer->outcomes[trial->status]++;
        vector_push(&layer->points,
                    (TrialPoint){trial->seconds, trial->time_us, best_us, trial->status});
    }
}

static int largest_share_first(const void *a, const void *b)
{
    double first = ((const TunableImportance *)a)->share,
           second = ((const TunableImportance *)b)->share;
    return (first < second) - (first > second);
}

static void add_importance(ItemProgress *layer, const TuneItem *item, const Candidate *best)
{
    const Kernel *kernel = best->kernel;
    double shares[MAX_DIMENSIONS];
    if (!importance_of(item_entrant(item, kernel->name)->arm, shares))
        return;
    double tunables_share = 1 - shares[VARIANT_DIMENSION];
    for (size_t i = 0; i < kernel->tunables.count && tunables_share > 1e-9; i++)
        vector_push(&layer->importance,
                    (TunableImportance){xstrdup(kernel->tunables.items[i].name),
                                        shares[FIRST_TUNABLE_DIMENSION + i] / tunables_share,
                                        config_value(kernel, &best->config, i)});
    vector_sort(&layer->importance, largest_share_first);
}

static void add_leader(ItemProgress *layer, const FinishedTrial *trial, bool saved)
{
    const Candidate *candidate = &trial->candidate;
    vector_push(&layer->leaders, (TopTrial){
                                     .kernel = xstrdup(candidate->kernel->name),
                                     .variant = variant_label(candidate->layer),
                                     .config = config_format(candidate->kernel, &candidate->config),
                                     .index = config_index(candidate->kernel, &candidate->config),
                                     .time_us = trial->time_us,
                                     .spread_us = trial->spread_us,
                                     .gflops = layer_flops(candidate->layer) / trial->time_us / 1e3,
                                     .confirmed = trial->confirmed,
                                     .saved = saved,
                                 });
}

static int fastest_first(const void *a, const void *b)
{
    const TopTrial *first = a, *second = b;
    if (first->time_us != second->time_us)
        return first->time_us < second->time_us ? -1 : 1;
    return second->saved - first->saved;
}

// The winner need not be the fastest trial, nor a trial of this run at all.
static void add_leaders(ItemProgress *layer, const TuneItem *item)
{
    const BestConfig *winner = best_of_item(item);
    bool saved = winner && winner->has_entry && !winner->refusal;
    if (saved)
        add_leader(layer,
                   &(FinishedTrial){winner->candidate, TRIAL_OK, winner->time_us, winner->spread_us,
                                    .confirmed = winner->confirmed},
                   true);
    const FinishedTrial *fastest[MOST_LEADERS];
    size_t count = item_fastest_trials(item, fastest, MOST_LEADERS);
    for (size_t i = 0; i < count && layer->leaders.count < MOST_LEADERS; i++)
        if (!saved || !candidate_equal(&fastest[i]->candidate, &winner->candidate))
            add_leader(layer, fastest[i], false);
    vector_sort(&layer->leaders, fastest_first);
    if (count > 0)
        add_importance(layer, item, &fastest[0]->candidate);
}

ItemProgress item_progress_of(const TuneItem *item)
{
    ItemProgress layer = {
        .name = xstrdup(item->layer->name),
        .spec = xstrdup(item->spec),
        .device = xstrdup(item->device->name),
        .count = (int64_t)item->names.count,
        .state = item->state,
        .problem = xstrdup(item->problem),
        .default_time_us = untuned_default_us(item),
    };
    add_trials(&layer, item);
    add_leaders(&layer, item);
    return layer;
}
