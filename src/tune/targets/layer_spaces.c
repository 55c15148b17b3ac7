// The part of item.h that turns a catalog's kernels into the kernels of a search.
#include "tune/run/item.h"

#include "base/hash.h"
#include "select/selector.h"
#include "tune/targets/config_filter.h"

#include <string.h>

// Each step down in priority is presumed to cost this much, as a logarithm of time.
#define PRIOR_PENALTY_PER_PRIORITY 0.3
// Kernels this far down are made for other devices, or to be right rather than fast.
#define OUTSIDER_PRIOR_PENALTY 2.0

enum { OUTSIDER_PRIORITY = 8, VARIANT_CHOICES = LAYOUT_ANY * LAYOUT_ANY * 2 };

// The same for like variants of different layers.
static uint16_t variant_choice(const Layer *variant)
{
    unsigned layouts = variant->inputs[0].layout * LAYOUT_ANY + variant->output.layout;
    return (uint16_t)(layouts * 2 + tensor_padded(&variant->inputs[0]));
}

Point candidate_point(const Candidate *candidate)
{
    Point point = {.choice[VARIANT_DIMENSION] = variant_choice(candidate->layer)};
    memcpy(&point.choice[FIRST_TUNABLE_DIMENSION], &candidate->config, sizeof candidate->config);
    return point;
}

static const Layer *find_variant(const Variants *variants, uint16_t choice)
{
    for (size_t i = 0; i < variants->count; i++)
        if (variant_choice(&variants->items[i]) == choice)
            return &variants->items[i];
    return NULL;
}

const Layer *item_variant(const TuneItem *item, const Layer *like)
{
    return find_variant(item->variants, variant_choice(like));
}

Candidate space_candidate(const KernelSpace *entrant, const Point *point)
{
    Candidate candidate = {entrant->kernel,
                           find_variant(entrant->item->variants, point->choice[VARIANT_DIMENSION])};
    memcpy(&candidate.config, &point->choice[FIRST_TUNABLE_DIMENSION], sizeof candidate.config);
    return candidate;
}

KernelSearch *item_arm(const TuneItem *item, const Candidate *candidate)
{
    const KernelSpace *entrant = item_entrant(item, candidate->kernel->name);
    Point point = candidate_point(candidate);
    return entrant && space_holds(&entrant->arm->space, &point) ? entrant->arm : NULL;
}

static bool point_fits(const void *context, const Point *point)
{
    const KernelSpace *entrant = context;
    Candidate candidate = space_candidate(entrant, point);
    return verdict_config_fits(candidate.kernel, candidate.layer, entrant->item->device,
                               &candidate.config, NULL);
}

// Allows the variants that the kernel can take, and gives its default on the one it ranks best.
static Point allow_variants(KernelSpace *entrant, Dimension *dimension)
{
    const TuneItem *item = entrant->item;
    Point preferred = {0};
    dimension->extent = VARIANT_CHOICES;
    for (size_t i = 0; i < item->variants->count; i++) {
        const Layer *variant = &item->variants->items[i];
        if (!verdict_usable(entrant->kernel, variant, item->device, NULL))
            continue;
        Verdict verdict = verdict_of(entrant->kernel, variant, item->device);
        if (dimension->allowed.count == 0 || verdict.priority < entrant->priority) {
            entrant->priority = verdict.priority;
            preferred =
                candidate_point(&(Candidate){entrant->kernel, variant, verdict.default_config});
        }
        vector_push(&dimension->allowed, variant_choice(variant));
        verdict_free(&verdict);
    }
    return preferred;
}

static void enter(TuneItem *item, const Kernel *kernel, const TuneRequest *request)
{
    bool named = strings_contain(&request->kernels, kernel->name);
    KernelSpace *entrant = xmalloc(sizeof *entrant);
    *entrant = (KernelSpace){
        .item = item,
        .kernel = kernel,
        .named = named,
        .last_resort =
            !kernel->tuning && !named && !strings_contain(&request->forced, kernel->name),
    };
    Space space = {.dimension_count = 1, .fits = point_fits, .context = entrant};
    Point preferred = allow_variants(entrant, &space.dimensions[VARIANT_DIMENSION]);
    if (space.dimensions[VARIANT_DIMENSION].allowed.count == 0 ||
        !config_filters_shape_space(&request->config_filters, kernel, &space)) {
        space_free(&space);
        free(entrant);
        return;
    }
    entrant->arm = search_add_kernel(&item->search, kernel->name, space);
    entrant->arm->held_back = entrant->last_resort;
    vector_push(&entrant->arm->seeds, space_nearest(&space, &preferred));
    vector_push(&item->spaces, entrant);
}

static bool outranks(const KernelSpace *a, const KernelSpace *b)
{
    return a->last_resort != b->last_resort ? b->last_resort : a->priority < b->priority;
}

// Whoever wrote a kernel or named it wants to see it tried, whatever its priority.
static void set_prior_penalties(TuneItem *item, const KernelSpace *favourite)
{
    vector_each (each, &item->spaces) {
        const KernelSpace *entrant = *each;
        int behind = entrant->priority - favourite->priority;
        if (!entrant->kernel->embedded || entrant->named)
            entrant->arm->prior_penalty = 0;
        else if (entrant->priority >= OUTSIDER_PRIORITY && favourite->priority < OUTSIDER_PRIORITY)
            entrant->arm->prior_penalty = OUTSIDER_PRIOR_PENALTY;
        else
            entrant->arm->prior_penalty = PRIOR_PENALTY_PER_PRIORITY * (behind > 0 ? behind : 0);
    }
}

static void fail_without_entrants(TuneItem *item, const TuneRequest *request)
{
    Error error;
    if (!candidates_can_run(request->catalog, &error))
        item_close(item, ITEM_FAILED, "%s", error.message);
    else
        item_close(item, ITEM_FAILED, "no kernel%s can run it; `explain` says why",
                   request->config_filters.count ? " with the values of --config"
                   : request->kernels.count      ? " that --kernel matches"
                                                 : "");
}

void item_prepare(TuneItem *item, const TuneRequest *request)
{
    const Layer *layer = &item->layer->layer;
    item->variants = xmalloc(sizeof *item->variants);
    variants_of(layer, item->variants);
    item->search.strategy = request->strategy;
    item->search.random = (Random){hash_string(HASH_START, item->spec) ^ request->seed};
    item->changed = true;

    Selector lists = {.catalog = request->catalog,
                      .device = item->device,
                      .forced = &request->forced,
                      .denied = &request->denied};
    vector_each (kernel, &request->catalog->kernels)
        if ((*kernel)->source && (*kernel)->kinds & BIT(layer->kind) &&
            selector_allows(&lists, *kernel, layer) &&
            (!request->kernels.count || strings_match(&request->kernels, (*kernel)->name)))
            enter(item, *kernel, request);

    const KernelSpace *favourite = NULL;
    vector_each (entrant, &item->spaces)
        if (!favourite || outranks(*entrant, favourite))
            favourite = *entrant;
    if (!favourite) {
        fail_without_entrants(item, request);
        return;
    }
    set_prior_penalties(item, favourite);
}
