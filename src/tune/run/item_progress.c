#include "tune/run/item_progress.h"

#include "tune/run/best.h"
#include "tune/run/untuned.h"
#include "tune/search/importance.h"

#include <string.h>

// Failures that say the same of the same kernel are shown once.
static void add_failure(ItemProgress *layer, const Attempt *attempt)
{
    const Candidate *candidate = &attempt->candidate;
    size_t shown = 0;
    vector_each (failure, &layer->failures) {
        shown += failure->outcome == attempt->status;
        if (shown == BOARD_LOGS_PER_OUTCOME ||
            (strcmp(failure->kernel, candidate->kernel->name) == 0 &&
             strcmp(failure->message, attempt->reason) == 0))
            return;
    }
    vector_push(&layer->failures,
                (FailedTrial){
                    .outcome = attempt->status,
                    .kernel = xstrdup(candidate->kernel->name),
                    .variant = variant_label(candidate->layer),
                    .config = config_format(candidate->kernel, &candidate->config),
                    .message = xstrdup(attempt->reason),
                    .log = xstrdup(attempt->log),
                });
}

static void add_trials(ItemProgress *layer, const Subject *subject)
{
    double best_us = 0;
    vector_each (attempt, &subject->attempts) {
        if (attempt->status != TRIAL_OK)
            add_failure(layer, attempt);
        else if (best_us == 0 || attempt->time_us < best_us)
            best_us = attempt->time_us;
        layer->outcomes[attempt->status]++;
        vector_push(&layer->points,
                    (TrialPoint){attempt->seconds, attempt->time_us, best_us, attempt->status});
    }
}

static int largest_share_first(const void *a, const void *b)
{
    double first = ((const TunableImportance *)a)->share,
           second = ((const TunableImportance *)b)->share;
    return (first < second) - (first > second);
}

static void add_importance(ItemProgress *layer, const Subject *subject, const Candidate *best)
{
    const Kernel *kernel = best->kernel;
    double shares[MAX_DIMENSIONS];
    if (!importance_of(subject_entrant(subject, kernel->name)->arm, shares))
        return;
    double tunables_share = 1 - shares[VARIANT_DIMENSION];
    for (size_t i = 0; i < kernel->tunables.count && tunables_share > 1e-9; i++)
        vector_push(&layer->importance,
                    (TunableImportance){xstrdup(kernel->tunables.items[i].name),
                                        shares[FIRST_TUNABLE_DIMENSION + i] / tunables_share,
                                        config_value(kernel, &best->config, i)});
    vector_sort(&layer->importance, largest_share_first);
}

static void add_leader(ItemProgress *layer, const Attempt *attempt, bool saved)
{
    const Candidate *candidate = &attempt->candidate;
    vector_push(&layer->leaders,
                (TopTrial){
                    .kernel = xstrdup(candidate->kernel->name),
                    .variant = variant_label(candidate->layer),
                    .config = config_format(candidate->kernel, &candidate->config),
                    .index = config_index(candidate->kernel, &candidate->config),
                    .time_us = attempt->time_us,
                    .spread_us = attempt->spread_us,
                    .gflops = layer_flops(candidate->layer) / attempt->time_us / 1e3,
                    .confirmed = attempt->confirmed,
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
static void add_leaders(ItemProgress *layer, const Subject *subject)
{
    const Champion *winner = standings_leader(subject);
    bool saved = winner && winner->has_entry && !winner->refusal;
    if (saved)
        add_leader(layer,
                   &(Attempt){winner->candidate, TRIAL_OK, winner->time_us, winner->spread_us,
                              .confirmed = winner->confirmed},
                   true);
    const Attempt *fastest[BOARD_MOST_LEADERS];
    size_t count = standings_fastest(subject, fastest, BOARD_MOST_LEADERS);
    for (size_t i = 0; i < count && layer->leaders.count < BOARD_MOST_LEADERS; i++)
        if (!saved || !candidate_equal(&fastest[i]->candidate, &winner->candidate))
            add_leader(layer, fastest[i], false);
    vector_sort(&layer->leaders, fastest_first);
    if (count > 0)
        add_importance(layer, subject, &fastest[0]->candidate);
}

ItemProgress portrait_of(const Subject *subject)
{
    ItemProgress layer = {
        .name = xstrdup(subject->layer->name),
        .spec = xstrdup(subject->spec),
        .device = xstrdup(subject->device->name),
        .count = (int64_t)subject->names.count,
        .state = subject->state,
        .problem = xstrdup(subject->problem),
        .default_time_us = untuned_default_us(subject),
    };
    add_trials(&layer, subject);
    add_leaders(&layer, subject);
    return layer;
}
