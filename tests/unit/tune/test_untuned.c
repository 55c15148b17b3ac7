// Whatever the times, the limits and the moment at which a run is cut short, no layer gets slower.
#include "played_run.h"

#include "base/hash.h"
#include "layer/spec.h"
#include "select/nearest.h"
#include "tune/run/store_best.h"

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

static double true_us(const Candidate *candidate)
{
    return time_of(candidate->kernel, candidate->layer, &candidate->config);
}

static bool store(void *context, Task *task, const Site *site, Winner *winners, size_t count,
                  const StoreRules *rules, Error *error)
{
    (void)context, (void)task, (void)site, (void)error;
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
        Contest *contest = &work.contest;
        if (work.kind == WORK_CONTEST) {
            contest->rounds = CONTEST_ROUNDS;
            for (size_t i = 0; i < contest->count * CONTEST_ROUNDS; i++) {
                Contestant *each = &contest->contestants[i / CONTEST_ROUNDS];
                each->times_us[i % CONTEST_ROUNDS] = true_us(&each->candidate);
            }
            standings_settle(work.subject, contest);
        } else {
            finish_work(&work, true_us(&work.candidate));
        }
        winners_store(&run, false);
    }
    winners_store(&run, true);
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
    Site *site = request.sites.items;
    if (stored) {
        cache_release(site->cache);
        site->cache = cache_retain(stored);
        site->neighbours = neighbours_update(site->neighbours, stored, &device);
    } else {
        stored = cache_retain(site->cache);
    }
    request.store = store;
    request.seed = random_next(random);
    strings_add(&request.kernels, kernels[random_next(random) % COUNT_OF(kernels)]);
    add_layer("l", spec);
    Subject *subject = start_subjects();
    play((int)random_between(random, 1, 25));
    check_no_slower(&subject->layer->layer, site->cache);
    for (size_t i = 0; i < subject->variants->count; i++)
        check_no_slower(&subject->variants->items[i], site->cache);
    if (untuned_default_us(subject) > 0)
        ck_assert_double_eq(untuned_default_us(subject), selected_us(&subject->layer->layer, NULL));
    bool changed = stored != site->cache;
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
    Subject *subject = start_run(1, "fc_gemv", 2);
    run_trial(0);
    run_trial(7);
    ck_assert_double_eq(untuned_default_us(subject), 0);
    ck_assert_double_eq(standings_leader(subject)->time_us, 7);
    cJSON *compared = untuned_compared(subject, standings_leader(subject));
    ck_assert_int_eq(cJSON_GetArraySize(compared), 0);
    cJSON_Delete(compared);
    end_run();
}
END_TEST

START_TEST(only_a_large_gain_that_the_final_confirms_is_lent)
{
    static const double winners_us[] = {21, 19};
    Subject *subject = start_run(1, "fc_gemv", 2);
    run_trial(30);
    run_trial(winners_us[_i]);
    cJSON *early = untuned_compared(subject, standings_leader(subject));
    hold_contest(&(Candidate){0});
    char *late = json_finish(untuned_compared(subject, standings_leader(subject)));
    ck_assert_int_eq(cJSON_GetArraySize(early), 0);
    ck_assert_str_eq(late, _i ? "[\"fc_gemv bf\"]" : "[]");
    free(late);
    cJSON_Delete(early);
    end_run();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, no_run_makes_a_layer_or_one_of_its_variants_slower);
    tcase_add_loop_test(tests, only_a_large_gain_that_the_final_confirms_is_lent, 0, 2);
    tcase_add_test(tests, before_is_absent_when_the_default_fails);
}
