#include "tune/run/item.h"

#include "base/hash.h"

enum { MOST_SIMILAR = 8 };

static bool point_fits(const void *context, const Point *point)
{
    const KernelSpace *space = context;
    const TuneTarget *target = space->item->target;
    TuneConfig config = kernel_space_config(space, point);
    return !target->fits || target->fits(space->item, &config);
}

// The search takes over the points.
static void add_search(TuneItem *item, KernelSpace *space)
{
    space->space.fits = point_fits;
    space->space.context = space;
    KernelSearch *search = search_add_kernel(&item->search, space->kernel->name, space->space);
    space->space = (Space){0};
    search->held_back = space->last_resort;
    search->prior_penalty = space->prior_penalty;
    search->hints = space->hints;
    space->hints = (Points){0};
    vector_push(&search->seeds, space_nearest(&search->space, &space->start));
    vector_each (seed, &space->seeds)
        vector_push(&search->seeds, *seed);
}

static void adopt_stored(TuneItem *item, const StoredBest *stored, BestConfig *best)
{
    best->stored_us = stored->time_us;
    item->info.has_stale_record |= stored->stale;
    if (!stored->config.kernel)
        return;
    best->config = stored->config;
    best->time_us = best->recorded_us = stored->time_us;
    best->spread_us = best->recorded_spread_us = stored->spread_us;
    best->stale = stored->stale || stored->time_us <= 0;
    best->was_stored = best->needs_comparison = best->has_entry = true;
    best->defaults_beaten = stored->defaults_beaten;
    KernelSpace *space = target_find_space(&item->info, stored->config.kernel->name);
    if (space)
        vector_push(&space->seeds, tune_config_point(&stored->config));
}

void item_prepare(TuneItem *item, const TuneRequest *request)
{
    TargetItem *info = &item->info;
    info->target->spaces(info);
    if (info->target->load_best)
        info->target->load_best(info);
    for (size_t i = 0; i < info->variant_count; i++)
        adopt_stored(item, &info->stored[i], &item->bests[i]);
    item->search.strategy = request->strategy;
    item->search.random = (Random){hash_string(HASH_START, info->key) ^ request->seed};
    vector_each (space, &info->spaces)
        add_search(item, space);
    item->prepared = item->changed = item->may_lack_untuned = true;
    if (info->skip_reason)
        item_close(item, ITEM_SKIPPED, "%s", info->skip_reason);
    else if (info->failure)
        item_close(item, ITEM_FAILED, "%s", info->failure);
}

double item_size(const TuneItem *item)
{
    return (double)item->names.count * item->info.size;
}

void item_find_similar(TuneItem *item, const TuneItems *items)
{
    Search *search = &item->search;
    vector_each (other, items) {
        if (*other == item || (*other)->info.group != item->info.group ||
            (*other)->info.family != item->info.family)
            continue;
        double distance = traits_distance(&search->traits, &(*other)->search.traits);
        vector_push(&search->similar, &(*other)->search);
        const Search **place = vector_last(&search->similar);
        for (; place > search->similar.items &&
               traits_distance(&search->traits, &place[-1]->traits) > distance;
             place--)
            place[0] = place[-1];
        *place = &(*other)->search;
        if (search->similar.count > MOST_SIMILAR)
            search->similar.count--;
    }
}

void item_close(TuneItem *item, ItemState state, const char *format, ...)
{
    Text problem = {0};
    text_printf_arguments(&problem, format);
    free(item->problem);
    item->problem = text_take(&problem);
    item->state = state;
    item->changed = true;
}

bool item_is_open(const TuneItem *item)
{
    return item->prepared && (item->state == ITEM_WAITING || item->state == ITEM_TUNING);
}

bool item_has_passed(const TuneItem *item)
{
    return search_best_us(&item->search) > 0;
}

void item_drop_reference(TuneItem *item)
{
    if (item->reference)
        item->info.target->free_reference(item->reference);
    item->reference = NULL;
    item->reference_bytes = 0;
}

KernelSearch *item_search_of(const TuneItem *item, const KernelSpace *space)
{
    return item->search.kernels.items[space - item->info.spaces.items];
}

KernelSearch *item_search_with(const TuneItem *item, const TuneConfig *config)
{
    KernelSearch *search = search_find_kernel(&item->search, config->kernel->name);
    Point point = tune_config_point(config);
    return search && space_holds(&search->space, &point) ? search : NULL;
}

FinishedTrial *finished_trial_find(const FinishedTrials *trials, const TuneConfig *config)
{
    vector_each (trial, trials)
        if (tune_config_equal(&trial->config, config))
            return trial;
    return NULL;
}

size_t item_fastest_trials(const TuneItem *item, const FinishedTrial **fastest, size_t most)
{
    size_t count = 0;
    vector_each (trial, &item->finished) {
        if (trial->status != TRIAL_OK ||
            (count == most && trial->time_us >= fastest[most - 1]->time_us))
            continue;
        size_t place = count < most ? count++ : most - 1;
        for (; place > 0 && fastest[place - 1]->time_us > trial->time_us; place--)
            fastest[place] = fastest[place - 1];
        fastest[place] = trial;
    }
    return count;
}
