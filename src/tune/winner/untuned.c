#include "tune/winner/untuned.h"

#include "select/nearest.h"
#include "tune/winner/winner.h"

#include <math.h>

// A difference counts from two spreads on, but no noise excuses more than the largest.
#define LEAST_DIFFERENCE 0.01
#define LARGEST_DIFFERENCE 0.1
// A trial that is faster by this factor is stored without waiting for the final.
#define SURE_GAIN 1.5

enum { MOST_UNTUNED = 2 + 2 * MAX_VARIANTS };

static Candidate choose(const TuneItem *item, const Selector *selector, const Layer *layer)
{
    Choice choice = selector_choose(selector, layer);
    const Layer *variant = item_variant(item, &choice.layer);
    bool runs = choice.kernel && choice.kernel->source && variant;
    return runs ? (Candidate){choice.kernel, variant, choice.config} : (Candidate){0};
}

static bool has_entry(const TuneItem *item)
{
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        if (item->bests[i].has_entry)
            return true;
    return false;
}

void untuned_find(TuneItem *item, const TuneRequest *request)
{
    const DeviceGroup *group = item->group;
    Selector plain = {request->catalog, item->device, &request->forced, &request->denied};
    Selector cached = plain;
    cached.cache = group->cache;
    cached.offline = group->offline;
    cached.neighbours = group->neighbours;
    const NamedLayer *opening = layer_list_find(&request->untuned_variants, item->layer->name);
    item->baseline = choose(item, &plain, &item->layer->layer);
    Candidate in_use =
        has_entry(item) ? (Candidate){0} : choose(item, &cached, &item->layer->layer);
    if (!candidate_equal(&in_use, &item->baseline))
        item->in_use = in_use;
    for (size_t i = 0; i < item->variants->count; i++) {
        const Layer *variant = &item->variants->items[i];
        item->variant_defaults[i] = choose(item, &plain, variant);
        if (!item->bests[i].has_entry)
            item->variants_in_use[i] = choose(item, &cached, variant);
        // A network's layers start with the variants that fit together, as an untuned run does.
        if (opening && item->variant_defaults[i].kernel &&
            item_variant(item, &opening->layer) == variant)
            item->baseline = item->variant_defaults[i];
    }
    item->may_lack_untuned = true;
}

bool untuned_includes(const TuneItem *item, const Candidate *candidate)
{
    ptrdiff_t variant = candidate->layer - item->variants->items;
    return candidate_equal(candidate, &item->in_use) ||
           candidate_equal(candidate, &item->variant_defaults[variant]) ||
           candidate_equal(candidate, &item->variants_in_use[variant]);
}

FinishedTrial *untuned_trial(const TuneItem *item, const Candidate *candidate)
{
    vector_each (untuned, &item->untuned_trials)
        if (candidate_equal(&untuned->candidate, candidate))
            return untuned;
    return NULL;
}

static const FinishedTrial *result_of(const TuneItem *item, const Candidate *candidate)
{
    const FinishedTrial *trial = item_trial(item, candidate);
    return trial ? trial : untuned_trial(item, candidate);
}

double untuned_default_us(const TuneItem *item)
{
    const FinishedTrial *result = result_of(item, &item->baseline);
    return result ? result->time_us : 0;
}

static size_t list_needed(const TuneItem *item, const Candidate *needed[MOST_UNTUNED])
{
    size_t count = 0;
    needed[count++] = &item->baseline;
    needed[count++] = &item->in_use;
    const BestConfig *leader = best_of_item(item);
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        const BestConfig *best = &item->bests[i];
        if (best->candidate.kernel && (!best->was_stored || best == leader)) {
            needed[count++] = &item->variant_defaults[i];
            needed[count++] = &item->variants_in_use[i];
        }
    }
    return count;
}

bool untuned_next(const TuneItem *item, Candidate *candidate, bool *as_trial)
{
    const Candidate *needed[MOST_UNTUNED];
    for (size_t i = 0, count = list_needed(item, needed); i < count; i++) {
        if (!needed[i]->kernel || result_of(item, needed[i]))
            continue;
        const KernelSearch *arm = item_arm(item, needed[i]);
        Point point = candidate_point(needed[i]);
        bool searched = arm && !arm->held_back, trial = searched && *as_trial;
        // Comparisons wait until there is something to compare, and go one at a time.
        if ((searched && !kernel_search_is_open(arm, &point)) ||
            (!trial && (item->timing_untuned || !item_has_passed(item))))
            continue;
        *candidate = *needed[i];
        *as_trial = trial;
        return true;
    }
    return false;
}

void untuned_add_trial(TuneItem *item, FinishedTrial trial)
{
    vector_push(&item->untuned_trials, trial);
    if (trial.status != TRIAL_OK)
        strings_printf(&item->notes, "%s: the untuned choice, %s, failed: %s", item->layer->name,
                       trial.candidate.kernel->name, trial.reason);
    item->changed = true;
    untuned_review(item);
}

void untuned_add_finalists(const TuneItem *item, const BestConfig *leader, Comparison *comparison)
{
    vector_each (untuned, &item->untuned_trials) {
        const Candidate *candidate = &untuned->candidate;
        if (untuned->status == TRIAL_OK &&
            (candidate_equal(candidate, &item->baseline) ||
             candidate_equal(candidate, &item->in_use) ||
             (leader && candidate->layer == leader->candidate.layer)))
            comparison_add(comparison, candidate);
    }
}

static bool is_named(const TuneItem *item, const BestConfig *best)
{
    const KernelSpace *entrant = item_entrant(item, best->candidate.kernel->name);
    return entrant && entrant->named;
}

bool untuned_is_faster(const TuneItem *item, const FinishedTrial *trial, const BestConfig *best)
{
    double noise = 2 * hypot(trial->spread_us, best->spread_us) / trial->time_us;
    return trial->status == TRIAL_OK && !is_named(item, best) &&
           best->time_us / trial->time_us - 1 >
               fmin(fmax(noise, LEAST_DIFFERENCE), LARGEST_DIFFERENCE);
}

static StoreVerdict verdict_against(const TuneItem *item, const BestConfig *best,
                                    const Candidate *untuned)
{
    if (!untuned->kernel || candidate_equal(untuned, &best->candidate) || is_named(item, best))
        return (StoreVerdict){STORE_NOW};
    const FinishedTrial *result = result_of(item, untuned);
    if (!result)
        return (StoreVerdict){STORE_ONCE_COMPARED};
    // A trial on its own variant would have taken its place.
    if (result->status != TRIAL_OK ||
        (untuned->layer == best->candidate.layer && item_trial(item, untuned)))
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

// Selection takes the fastest entry of all variants, so the first to be stored hides this one too.
static StoreVerdict verdict_for_item(TuneItem *item, const BestConfig *fastest,
                                     const Candidate *untuned)
{
    bool has_own_entry = untuned->kernel && item_trial(item, untuned) &&
                         best_of_variant(item, untuned->layer)->verdict.when == STORE_NOW;
    return has_own_entry ? (StoreVerdict){STORE_NOW} : verdict_against(item, fastest, untuned);
}

void untuned_review(TuneItem *item)
{
    const BestConfig *fastest = NULL;
    for (size_t i = 0; i < MAX_VARIANTS; i++) {
        BestConfig *best = &item->bests[i];
        best->verdict = (StoreVerdict){best->awaits_pass ? STORE_ONCE_COMPARED : STORE_NOW};
        if (!best->candidate.kernel || best->has_entry)
            continue;
        best->verdict = stricter(verdict_against(item, best, &item->variant_defaults[i]),
                                 verdict_against(item, best, &item->variants_in_use[i]));
        if (best->verdict.when <= STORE_AT_END && (!fastest || best->time_us < fastest->time_us))
            fastest = best;
    }
    if (!fastest || has_entry(item))
        return;
    StoreVerdict first = stricter(verdict_for_item(item, fastest, &item->baseline),
                                  verdict_for_item(item, fastest, &item->in_use));
    first = stricter(first, fastest->verdict);
    for (BestConfig *each = item->bests; each < item->bests + MAX_VARIANTS; each++)
        each->verdict = stricter(each->verdict, first);
}

char *untuned_refusal(const BestConfig *best)
{
    const StoreVerdict *verdict = &best->verdict;
    if (verdict->when != STORE_NEVER)
        return xstrdup(best->refusal);
    return xasprintf(
        "it takes %.2f times as long as %s, which the layer has without it; to store it "
        "anyway, tune with --kernel %s",
        best->time_us / verdict->faster_us, verdict->faster->name, best->candidate.kernel->name);
}

cJSON *untuned_compared(const TuneItem *item, const BestConfig *best)
{
    cJSON *compared = cJSON_CreateArray();
    for (size_t i = 0; i < item->variants->count; i++) {
        const Candidate *usual = &item->variant_defaults[i];
        const FinishedTrial *result = usual->kernel ? result_of(item, usual) : NULL;
        if (!result || !result->confirmed || !best->confirmed ||
            result->time_us < NEAREST_LEAST_GAIN * best->time_us)
            continue;
        char *name = nearest_default_name(usual->kernel, usual->layer);
        cJSON_AddItemToArray(compared, cJSON_CreateString(name));
        free(name);
    }
    return compared;
}
