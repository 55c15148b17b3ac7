// The part of subject.h that turns a catalog's kernels into the arms of a search.
#include "tune/run/item.h"

#include "base/hash.h"
#include "select/selector.h"
#include "tune/targets/config_filter.h"

#include <string.h>

// Each step down in priority is presumed to cost this much, as a logarithm of time.
#define HANDICAP_PER_PRIORITY 0.3
// Kernels this far down are made for other devices, or to be right rather than fast.
#define OUTSIDER_HANDICAP 2.0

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

const Layer *subject_variant(const Subject *subject, const Layer *like)
{
    return find_variant(subject->variants, variant_choice(like));
}

Candidate entrant_candidate(const Entrant *entrant, const Point *point)
{
    Candidate candidate = {entrant->kernel, find_variant(entrant->subject->variants,
                                                         point->choice[VARIANT_DIMENSION])};
    memcpy(&candidate.config, &point->choice[FIRST_TUNABLE_DIMENSION], sizeof candidate.config);
    return candidate;
}

Arm *subject_arm(const Subject *subject, const Candidate *candidate)
{
    const Entrant *entrant = subject_entrant(subject, candidate->kernel->name);
    Point point = candidate_point(candidate);
    return entrant && space_holds(&entrant->arm->space, &point) ? entrant->arm : NULL;
}

static bool point_fits(const void *context, const Point *point)
{
    const Entrant *entrant = context;
    Candidate candidate = entrant_candidate(entrant, point);
    return verdict_config_fits(candidate.kernel, candidate.layer, entrant->subject->device,
                               &candidate.config, NULL);
}

// Allows the variants that the kernel can take, and gives its default on the one it ranks best.
static Point allow_variants(Entrant *entrant, Dimension *dimension)
{
    const Subject *subject = entrant->subject;
    Point preferred = {0};
    dimension->extent = VARIANT_CHOICES;
    for (size_t i = 0; i < subject->variants->count; i++) {
        const Layer *variant = &subject->variants->items[i];
        if (!verdict_usable(entrant->kernel, variant, subject->device, NULL))
            continue;
        Verdict verdict = verdict_of(entrant->kernel, variant, subject->device);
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

static void enter(Subject *subject, const Kernel *kernel, const TuneRequest *request)
{
    bool named = strings_contain(&request->kernels, kernel->name);
    Entrant *entrant = xmalloc(sizeof *entrant);
    *entrant = (Entrant){
        .subject = subject,
        .kernel = kernel,
        .named = named,
        .last_resort =
            !kernel->tuning && !named && !strings_contain(&request->forced, kernel->name),
    };
    Space space = {.dimension_count = 1, .fits = point_fits, .context = entrant};
    Point preferred = allow_variants(entrant, &space.dimensions[VARIANT_DIMENSION]);
    if (space.dimensions[VARIANT_DIMENSION].allowed.count == 0 ||
        !narrowings_shape_space(&request->narrowings, kernel, &space)) {
        space_free(&space);
        free(entrant);
        return;
    }
    entrant->arm = search_add_arm(&subject->search, kernel->name, space);
    entrant->arm->held_back = entrant->last_resort;
    vector_push(&entrant->arm->seeds, space_nearest(&space, &preferred));
    vector_push(&subject->entrants, entrant);
}

static bool outranks(const Entrant *a, const Entrant *b)
{
    return a->last_resort != b->last_resort ? b->last_resort : a->priority < b->priority;
}

// Whoever wrote a kernel or named it wants to see it tried, whatever its priority.
static void set_handicaps(Subject *subject, const Entrant *favourite)
{
    vector_each (each, &subject->entrants) {
        const Entrant *entrant = *each;
        int behind = entrant->priority - favourite->priority;
        if (!entrant->kernel->embedded || entrant->named)
            entrant->arm->handicap = 0;
        else if (entrant->priority >= OUTSIDER_PRIORITY && favourite->priority < OUTSIDER_PRIORITY)
            entrant->arm->handicap = OUTSIDER_HANDICAP;
        else
            entrant->arm->handicap = HANDICAP_PER_PRIORITY * (behind > 0 ? behind : 0);
    }
}

static void fail_without_entrants(Subject *subject, const TuneRequest *request)
{
    Error error;
    if (!candidates_can_run(request->catalog, &error))
        subject_close(subject, ITEM_FAILED, "%s", error.message);
    else
        subject_close(subject, ITEM_FAILED, "no kernel%s can run it; `explain` says why",
                      request->narrowings.count ? " with the values of --config"
                      : request->kernels.count  ? " that --kernel matches"
                                                : "");
}

void subject_prepare(Subject *subject, const TuneRequest *request)
{
    const Layer *layer = &subject->layer->layer;
    subject->variants = xmalloc(sizeof *subject->variants);
    variants_of(layer, subject->variants);
    subject->search.strategy = request->strategy;
    subject->search.random = (Random){hash_string(HASH_START, subject->spec) ^ request->seed};
    subject->changed = true;

    Selector lists = {.catalog = request->catalog,
                      .device = subject->device,
                      .forced = &request->forced,
                      .denied = &request->denied};
    vector_each (kernel, &request->catalog->kernels)
        if ((*kernel)->source && (*kernel)->kinds & BIT(layer->kind) &&
            selector_allows(&lists, *kernel, layer) &&
            (!request->kernels.count || strings_match(&request->kernels, (*kernel)->name)))
            enter(subject, *kernel, request);

    const Entrant *favourite = NULL;
    vector_each (entrant, &subject->entrants)
        if (!favourite || outranks(*entrant, favourite))
            favourite = *entrant;
    if (!favourite) {
        fail_without_entrants(subject, request);
        return;
    }
    set_handicaps(subject, favourite);
}
