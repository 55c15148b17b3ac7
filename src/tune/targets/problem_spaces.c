// A problem's space at one size, what the cache holds for it, and storing its winner.
#include "tune/targets/problems.h"

#include "problem/rules.h"
#include "tune/targets/layers.h"
#include "tune/targets/manifest_kernel.h"

#include <math.h>
#include <string.h>

// A space is sparse when fewer of these random points are valid.
enum { DENSITY_DRAWS = 400, DENSE_HITS = 20 };
enum { MOST_LISTED = 20000, ENOUGH_LISTED = 1000 };

static Config config_at_point(const Point *point)
{
    Config config;
    memcpy(config.choice, &point->choice[FIRST_TUNABLE_DIMENSION], sizeof config.choice);
    return config;
}

static Point point_of(const TargetItem *item, const Config *config)
{
    TuneConfig tried = problem_item_config(item, config);
    return tune_config_point(&tried);
}

static bool is_sparse(const TargetItem *item, const Space *space)
{
    Random random = {1};
    int hits = 0;
    for (int i = 0; i < DENSITY_DRAWS && hits < DENSE_HITS; i++) {
        Point point = space_sample(space, &random);
        Config config = config_at_point(&point);
        hits += problem_config_fits(problem_item_size(item), item->device, &config, NULL);
    }
    return hits < DENSE_HITS;
}

// Drawing at random would hardly ever hit a valid point of a sparse space.
static void list_valid_points(TargetItem *item, Space *space)
{
    const ProblemTuning *tuning = item->owner;
    const ProblemSize *size = problem_item_size(item);
    TunableChoices allowed[MAX_TUNABLES];
    for (size_t i = 0; i < size->kernel.tunables.count; i++) {
        const Dimension *dimension = &space->dimensions[FIRST_TUNABLE_DIMENSION + i];
        allowed[i] = (TunableChoices){dimension->allowed.items, dimension->allowed.count};
    }
    bool needs_all = tuning->request.strategy == STRATEGY_EXHAUSTIVE;
    SCOPED_WITH(config_count_free)
    ConfigCount count = problem_count_configs(size, item->device, allowed, MOST_LISTED, NULL);
    if (!count.complete && (needs_all || count.configs.count < ENOUGH_LISTED)) {
        config_count_free(&count);
        count = problem_count_configs(size, item->device, allowed, CONFIG_COUNT_THOROUGH, NULL);
    }
    if (count.complete && !count.configs.count)
        item->failure = xasprintf("--config leaves no valid configuration: %s",
                                  count.ruled_out.items->example.message);
    if (needs_all && !count.complete)
        return;
    vector_each (config, &count.configs)
        vector_push(&space->listed, point_of(item, config));
    space->valid_count = count.complete ? 0 : count.valid;
}

static void add_capture_rules(TargetItem *item, KernelSpace *space, const Config *usual)
{
    const ProblemSize *size = problem_item_size(item);
    const cJSON *captured = size->problem->captured;
    const char *device = json_string(captured, "device");
    item->must_beat_baseline = true;
    if (!item->skip_reason && *device && strcmp(device, item->device->name) != 0)
        item->skip_reason = xasprintf("it was captured on %s; tune it with that --device", device);
    json_each (seed, json_get(captured, "seeds")) {
        Config config = *usual;
        if (cJSON_IsString(seed) &&
            config_apply(&size->kernel, seed->valuestring, &config, IGNORE_ERROR) &&
            problem_config_fits(size, item->device, &config, NULL))
            vector_push(&space->seeds, point_of(item, &config));
    }
}

void problem_item_spaces(TargetItem *item)
{
    const ProblemTuning *tuning = item->owner;
    const ProblemSize *size = problem_item_size(item);
    TuneKernel *kernel = item->state = xmalloc(sizeof *kernel);
    *kernel = tune_kernel_of(&size->kernel);
    target_add_variant(item, xstrdup(size->spec), xstrdup(""))->flops = size->flops;
    item->skip_reason = xstrdup(size->problem->untunable);
    Config usual;
    Error error;
    if (!problem_default_config(size, item->device, &usual, &error)) {
        item->failure = xstrdup(error.message);
        return;
    }
    item->baseline = problem_item_config(item, &usual);
    KernelSpace *space = target_add_space(item, kernel);
    space->start = point_of(item, &usual);
    if (size->problem->captured)
        add_capture_rules(item, space, &usual);
    if (!config_filters_shape_space(&tuning->config_filters, &size->kernel, &space->space)) {
        item->failure = xstrdup("its tunables lack the values of --config");
        space_free(&space->space);
        item->spaces.count = 0;
    } else if (!item->skip_reason && is_sparse(item, &space->space)) {
        list_valid_points(item, &space->space);
    }
}

// The winner of the nearest other size.
static void add_hint(TargetItem *item, const Cache *cache)
{
    const ProblemSize *size = problem_item_size(item);
    ProblemWinner nearest = {0};
    double least = INFINITY;
    vector_each (other, &size->problem->sizes) {
        Traits traits = problem_size_traits(other);
        double distance = traits_distance(&item->traits, &traits);
        ProblemWinner winner = other != size && distance < least
                                   ? problem_find_winner(cache, other, item->device)
                                   : (ProblemWinner){0};
        nearest = winner.found ? winner : nearest;
        least = winner.found ? distance : least;
    }
    if (nearest.found)
        vector_push(&item->spaces.items->hints, point_of(item, &nearest.config));
}

void problem_item_load_best(TargetItem *item)
{
    const ProblemTuning *tuning = item->owner;
    const Cache *cache = tuning->caches.items[item->group - tuning->request.groups.items];
    ProblemWinner winner = problem_find_winner(cache, problem_item_size(item), item->device);
    item->has_stale_record = winner.stale;
    item->stored[0] =
        (StoredBest){winner.found ? problem_item_config(item, &winner.config) : (TuneConfig){0},
                     winner.time_us, winner.spread_us, winner.stale && winner.time_us > 0};
    if (winner.pinned && !tuning->overwrite && !item->skip_reason)
        item->skip_reason = xstrdup("its winner is pinned; --overwrite tunes it anyway");
    if (item->spaces.count)
        add_hint(item, cache);
}

bool problem_store_best(void *owner, const DeviceGroup *group, BestToStore *bests, size_t count,
                        Task *task, Error *error)
{
    const ProblemTuning *tuning = owner;
    SCOPED Winner *winners = xcalloc(count, sizeof *winners);
    for (size_t i = 0; i < count; i++) {
        const BestToStore *best = &bests[i];
        const Device *device = best->item->device;
        const ProblemSize *size = problem_item_size(best->item);
        CacheRecord record = {
            .device = device->name,
            .driver = device->driver,
            .layer = problem_record_name(size),
            .kernel = size->kernel.name,
            .index = tune_config_index(&best->config),
            .config = tune_config_to_json(&best->config),
            .fingerprint = size->kernel.fingerprint,
            .time_us = best->time_us,
            .spread_us = best->spread_us,
        };
        winners[i] = (Winner){.units = device->compute_units,
                              .record = record,
                              .known_us = best->replaces_us,
                              .problem_key = size->key};
    }
    StoreRules rules = {NULL, tuning->overwrite, tuning->overwrite};
    bool ok = tuning->store(tuning->store_context, task, group->store_path, winners, count, &rules,
                            error);
    for (size_t i = 0; i < count; i++) {
        bests[i].refusal = ok ? store_describe(&winners[i]) : NULL;
        free((char *)winners[i].record.layer);
        cJSON_Delete((cJSON *)winners[i].record.config);
    }
    return ok;
}
