// The part of winner.h that keeps a winner from being stored if it is slower than no tuning.
#include "tune/winner/winner.h"

#include <math.h>

// A difference counts from two spreads on, but no noise excuses more than the largest.
#define LEAST_DIFFERENCE 0.01
#define LARGEST_DIFFERENCE 0.1
// A trial that is faster by this factor is stored without waiting for the final.
#define SURE_GAIN 1.5

enum { MOST_UNTUNED = 2 + 2 * MOST_VARIANTS };

static bool has_entry(const TuneItem *item)
{
    for (size_t i = 0; i < MOST_VARIANTS; i++)
        if (item->bests[i].has_entry)
            return true;
    return false;
}

bool untuned_includes(const TuneItem *item, const TuneConfig *config)
{
    ptrdiff_t variant = config->variant - item->info.variants;
    return tune_config_equal(config, &item->info.baseline) ||
           tune_config_equal(config, &item->info.in_use) ||
           tune_config_equal(config, &item->info.variant_defaults[variant]) ||
           tune_config_equal(config, &item->info.variants_in_use[variant]);
}

static const FinishedTrial *result_of(const TuneItem *item, const TuneConfig *config)
{
    const FinishedTrial *trial = finished_trial_find(&item->finished, config);
    return trial ? trial : finished_trial_find(&item->untuned_trials, config);
}

const FinishedTrial *untuned_default(const TuneItem *item)
{
    return result_of(item, &item->info.baseline);
}

static size_t list_needed(const TuneItem *item, const TuneConfig *needed[MOST_UNTUNED])
{
    size_t count = 0;
    needed[count++] = &item->info.baseline;
    needed[count++] = &item->info.in_use;
    const BestConfig *winner = best_of_item(item);
    for (size_t i = 0; i < MOST_VARIANTS; i++) {
        const BestConfig *best = &item->bests[i];
        if (best->config.kernel && (!best->was_stored || best == winner)) {
            needed[count++] = &item->info.variant_defaults[i];
            needed[count++] = &item->info.variants_in_use[i];
        }
    }
    return count;
}

bool untuned_next(const TuneItem *item, TuneConfig *config, bool *as_trial)
{
    const TuneConfig *needed[MOST_UNTUNED];
    for (size_t i = 0, count = list_needed(item, needed); i < count; i++) {
        if (!needed[i]->kernel || result_of(item, needed[i]))
            continue;
        const KernelSearch *search = item_search_with(item, needed[i]);
        Point point = tune_config_point(needed[i]);
        bool searched = search && !search->held_back, trial = searched && *as_trial;
        // Those outside the search wait until something has passed, and go one at a time.
        if ((searched && !kernel_search_is_open(search, &point)) ||
            (!trial && (item->timing_untuned || !item_has_passed(item))))
            continue;
        *config = *needed[i];
        *as_trial = trial;
        return true;
    }
    return false;
}

void untuned_add_trial(TuneItem *item, FinishedTrial trial)
{
    vector_push(&item->untuned_trials, trial);
    if (trial.status != TRIAL_OK)
        strings_printf(&item->notes, "%s: the untuned choice, %s, failed: %s", item->info.name,
                       trial.config.kernel->name, trial.reason);
    item->changed = true;
    untuned_review(item);
}

void untuned_add_finalists(const TuneItem *item, const BestConfig *winner, Comparison *comparison)
{
    vector_each (untuned, &item->untuned_trials) {
        const TuneConfig *config = &untuned->config;
        if (untuned->status == TRIAL_OK && (tune_config_equal(config, &item->info.baseline) ||
                                            tune_config_equal(config, &item->info.in_use) ||
                                            (winner && config->variant == winner->config.variant)))
            comparison_add(comparison, config);
    }
}

static bool is_named(const TuneItem *item, const BestConfig *best)
{
    const KernelSpace *space = target_find_space(&item->info, best->config.kernel->name);
    return space && space->named;
}

bool untuned_is_faster(const TuneItem *item, const FinishedTrial *trial, const BestConfig *best)
{
    double noise = 2 * hypot(trial->spread_us, best->spread_us) / trial->time_us;
    return trial->status == TRIAL_OK && !is_named(item, best) &&
           best->time_us / trial->time_us - 1 >
               fmin(fmax(noise, LEAST_DIFFERENCE), LARGEST_DIFFERENCE);
}

static StoreVerdict verdict_against(const TuneItem *item, const BestConfig *best,
                                    const TuneConfig *untuned)
{
    if (!untuned->kernel || tune_config_equal(untuned, &best->config) || is_named(item, best))
        return (StoreVerdict){STORE_NOW};
    const FinishedTrial *result = result_of(item, untuned);
    if (!result)
        return (StoreVerdict){STORE_ONCE_COMPARED};
    // A trial on its own variant would have taken its place.
    if (result->status != TRIAL_OK ||
        (untuned->variant == best->config.variant && finished_trial_find(&item->finished, untuned)))
        return (StoreVerdict){STORE_NOW};
    if (untuned_is_faster(item, result, best))
        return (StoreVerdict){STORE_NEVER, untuned->kernel, result->time_us};
    bool sure =
        (result->confirmed && best->confirmed) || SURE_GAIN * best->time_us < result->time_us;
    return (StoreVerdict){sure ? STORE_NOW : STORE_AT_END};
}

static StoreVerdict stricter(StoreVerdict a, StoreVerdict b)
{
    return b.when > a.when ? b : a;
}

// The fastest entry of all variants is used, so the first to be stored hides this one too.
static StoreVerdict verdict_for_item(TuneItem *item, const BestConfig *fastest,
                                     const TuneConfig *untuned)
{
    bool has_own_entry = untuned->kernel && finished_trial_find(&item->finished, untuned) &&
                         best_of_variant(item, untuned->variant)->verdict.when == STORE_NOW;
    return has_own_entry ? (StoreVerdict){STORE_NOW} : verdict_against(item, fastest, untuned);
}

void untuned_review(TuneItem *item)
{
    const BestConfig *fastest = NULL;
    for (size_t i = 0; i < MOST_VARIANTS; i++) {
        BestConfig *best = &item->bests[i];
        best->verdict = (StoreVerdict){best->awaits_pass ? STORE_ONCE_COMPARED : STORE_NOW};
        if (!best->config.kernel || best->has_entry)
            continue;
        best->verdict = stricter(verdict_against(item, best, &item->info.variant_defaults[i]),
                                 verdict_against(item, best, &item->info.variants_in_use[i]));
        if (best->verdict.when <= STORE_AT_END && (!fastest || best->time_us < fastest->time_us))
            fastest = best;
    }
    if (!fastest || has_entry(item))
        return;
    StoreVerdict first = stricter(verdict_for_item(item, fastest, &item->info.baseline),
                                  verdict_for_item(item, fastest, &item->info.in_use));
    first = stricter(first, fastest->verdict);
    for (BestConfig *each = item->bests; each < item->bests + MOST_VARIANTS; each++)
        each->verdict = stricter(each->verdict, first);
}

char *untuned_refusal(const TuneItem *item, const BestConfig *best)
{
    const StoreVerdict *verdict = &best->verdict;
    if (verdict->when != STORE_NEVER)
        return xstrdup(best->refusal);
    return xasprintf("it takes %.2f times as long as %s, which the %s has without it; to store it "
                     "anyway, tune with --kernel %s",
                     best->time_us / verdict->faster_us, verdict->faster->name,
                     item->info.target->noun, best->config.kernel->name);
}

uint32_t untuned_defaults_beaten(const TuneItem *item, const BestConfig *best)
{
    double gain = item->info.target->notable_gain;
    uint32_t beaten = 0;
    for (size_t i = 0; i < item->info.variant_count && gain > 0 && best->confirmed; i++) {
        const FinishedTrial *result = result_of(item, &item->info.variant_defaults[i]);
        if (result && result->confirmed && result->time_us >= gain * best->time_us)
            beaten |= BIT(i);
    }
    return beaten;
}
