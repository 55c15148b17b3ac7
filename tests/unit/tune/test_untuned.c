// Whatever the times, the limits and the moment at which a run is cut short, no layer gets slower.
#include "played_run.h"

#include "base/hash.h"
#include "layer/spec.h"
#include "select/nearest.h"

#include <math.h>

#define LAYER "conv in=1x16x8x8 out=16 k=3 pad=1 layout=any"
#define SIMILAR "conv in=1x16x12x12 out=16 k=3 pad=1 layout=any"
// The made-up times have no spread, and then 1% counts as equal.
#define EQUAL 1.021

static uint64_t seed;
static Cache *stored;

static double time_of(const Kernel *kernel, const Layer *variant, const Config *config)
{
    char *spec = spec_format(variant);
    uint64_t hash = hash_string(hash_string(HASH_START + seed, spec), kernel->name);
    free(spec);
    Random random = {hash_bytes(hash, config, sizeof *config)};
    return (double)random_between(&random, 100, 1000);
}

static double true_us(const TuneConfig *config)
{
    Candidate candidate = candidate_of(config);
    return time_of(candidate.kernel, candidate.layer, &candidate.config);
}

static bool store(void *context, Task *task, const char *path, Winner *winners, size_t count,
                  const StoreRules *rules, Error *error)
{
    (void)context, (void)task, (void)path, (void)error;
    Cache *next = store_into(stored, winners, count, rules);
    cache_release(stored);
    stored = next;
    return true;
}

static double selected_us(const Layer *layer, const Cache *cache)
{
    Neighbours *neighbours = cache ? neighbours_update(NULL, cache, &device) : NULL;
    Selector selector = {catalog, &device, .cache = cache, .neighbours = neighbours};
    Choice choice = selector_choose(&selector, layer);
    neighbours_free(neighbours);
    return time_of(choice.kernel, &choice.layer, &choice.config);
}

static void play(int steps)
{
    for (Work work; steps-- > 0 && (work = any_work()).kind != WORK_NONE;) {
        Comparison *comparison = &work.comparison;
        if (work.kind == WORK_COMPARISON) {
            comparison->rounds = COMPARISON_ROUNDS;
            for (size_t i = 0; i < comparison->count * COMPARISON_ROUNDS; i++) {
                Finalist *each = &comparison->finalists[i / COMPARISON_ROUNDS];
                each->times_us[i % COMPARISON_ROUNDS] = true_us(&each->config);
            }
            best_apply_comparison(work.item, comparison);
        } else {
            finish_work(&work, true_us(&work.config));
        }
        store_bests(&run, false);
    }
    store_bests(&run, true);
}

static bool has_own_entry(const Layer *layer, const Cache *cache)
{
    return selector_choose(&(Selector){catalog, &device, .cache = cache}, layer).source ==
           SOURCE_CACHE;
}

static void check_no_slower(const Layer *layer, const Cache *before)
{
    if (!has_own_entry(layer, stored))
        return;
    ck_assert_double_le(selected_us(layer, stored), EQUAL * selected_us(layer, before));
    ck_assert_double_le(selected_us(layer, stored), EQUAL * selected_us(layer, NULL));
}

// Returns whether it stored anything.
static bool tune_at_random(const char *spec, Random *random)
{
    static const char *const kernels[] = {"*", "*", "conv_gemm_t*", "conv_wino*", "conv_re*"};
    start_request(random_between(random, 1, 12));
    LayerCaches *caches = tuning.caches.items;
    if (stored) {
        cache_release(caches->cache);
        caches->cache = cache_retain(stored);
        caches->neighbours = neighbours_update(caches->neighbours, stored, &device);
    } else {
        stored = cache_retain(caches->cache);
    }
    tuning.store = store;
    tuning.request.seed = random_next(random);
    strings_add(&tuning.kernels, kernels[random_next(random) % COUNT_OF(kernels)]);
    add_layer("l", spec);
    TuneItem *item = start_items();
    play((int)random_between(random, 1, 25));
    check_no_slower(&item_layer(&item->info)->layer, caches->cache);
    for (size_t i = 0; i < item->info.variant_count; i++)
        check_no_slower(item->info.variants[i].handle, caches->cache);
    if (untuned_default(item) && untuned_default(item)->time_us > 0)
        ck_assert_double_eq(untuned_default(item)->time_us,
                            selected_us(&item_layer(&item->info)->layer, NULL));
    bool changed = stored != caches->cache;
    end_run();
    return changed;
}

START_TEST(no_run_makes_a_layer_or_one_of_its_variants_slower)
{
    int changes = 0;
    for (seed = 1; seed <= 30; seed++) {
        Random random = {seed};
        for (int i = 0; i < 4; i++)
            changes += tune_at_random(i < 2 ? SIMILAR : LAYER, &random);
        cache_release(stored);
        stored = NULL;
    }
    ck_assert_int_ge(changes, 40);
}
END_TEST

START_TEST(before_is_absent_when_the_default_fails)
{
    TuneItem *item = start_run(1, "fc_gemv", 2);
    run_trial(0);
    run_trial(7);
    ck_assert(!untuned_default(item) || untuned_default(item)->time_us == 0);
    ck_assert_double_eq(best_of_item(item)->time_us, 7);
    ck_assert_uint_eq(untuned_defaults_beaten(item, best_of_item(item)), 0);
    end_run();
}
END_TEST

static void check_compared(const CacheEntry *entry, const CacheRecord *record, void *expected)
{
    (void)entry;
    char *compared = record->compared ? cJSON_PrintUnformatted(record->compared) : xstrdup("[]");
    ck_assert_str_eq(compared, *(const char **)expected);
    free(compared);
}

START_TEST(only_a_large_gain_that_the_final_confirms_is_lent)
{
    static const double winners_us[] = {21, 19};
    TuneItem *item = start_run(1, "fc_gemv", 2);
    run_trial(30);
    run_trial(winners_us[_i]);
    ck_assert_uint_eq(untuned_defaults_beaten(item, best_of_item(item)), 0);
    run_comparison(&(TuneConfig){0});
    tuning.store = store;
    stored = cache_retain(tuning.caches.items[0].cache);
    store_bests(&run, true);
    record_visit_all(stored, check_compared, &(const char *){_i ? "[\"fc_gemv bf\"]" : "[]"});
    ck_assert_ptr_ne(stored, tuning.caches.items[0].cache);
    cache_release(stored);
    stored = NULL;
    end_run();
}
END_TEST

START_TEST(a_winner_with_several_launches_keeps_the_fastest_trial_with_one)
{
    int kept = 0;
    for (seed = 1; seed <= 8; seed++) {
        TuneItem *item = start_run(1, "fc_gemm_tiled", 16);
        tuning.store = store;
        stored = cache_retain(tuning.caches.items[0].cache);
        play(40);
        Selector selector = {catalog, &device, .cache = stored};
        Choice winner = selector_choose(&selector, &item_layer(&item->info)->layer);
        Choice single = choice_in_one_launch(&winner);
        double least_us = 0;
        vector_each (trial, &item->finished) {
            bool competes = spec_equal(candidate_of(&trial->config).layer, &winner.layer) &&
                            choice_launches(&winner, &device) > 1 &&
                            layer_launches(&item->info, &trial->config) == 1;
            if (competes && (least_us == 0 || trial->time_us < least_us))
                least_us = trial->time_us;
        }
        ck_assert_double_eq(single.time_us, least_us);
        if (single.kernel)
            ck_assert_double_eq(time_of(single.kernel, &single.layer, &single.config), least_us);
        kept += single.kernel != NULL;
        cache_release(stored);
        stored = NULL;
        end_run();
    }
    ck_assert_int_ge(kept, 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_run_makes_a_layer_or_one_of_its_variants_slower);
    tcase_add_loop_test(tests, only_a_large_gain_that_the_final_confirms_is_lent, 0, 2);
    tcase_add_test(tests, a_winner_with_several_launches_keeps_the_fastest_trial_with_one);
    tcase_add_test(tests, before_is_absent_when_the_default_fails);
}
