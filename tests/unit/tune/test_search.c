#include "../support.h"

#include "tune/search/search.h"

#include <math.h>

enum { EXTENT = 8 };

static bool no_two_equal_neighbours(const void *context, const Point *point)
{
    (void)context;
    return point->choice[1] != point->choice[2];
}

static Space space_with(size_t tunables, size_t extent)
{
    Space space = {FIRST_TUNABLE_DIMENSION + tunables, .fits = no_two_equal_neighbours};
    for (size_t i = 0; i < space.dimension_count; i++) {
        space.dimensions[i].extent = i == VARIANT_DIMENSION ? 1 : extent;
        for (size_t choice = 0; choice < space.dimensions[i].extent; choice++)
            vector_push(&space.dimensions[i].allowed, (uint16_t)choice);
    }
    return space;
}

// The fastest, 10, is at 2, 5, 6, 1. The first tunable matters most, and the later ones not at all.
static double time_at(const Point *point)
{
    const uint16_t *choice = &point->choice[FIRST_TUNABLE_DIMENSION];
    return 10 * (1 + 0.5 * abs(choice[0] - 2)) * (1 + 0.1 * abs(choice[0] + choice[1] - 7)) *
           (1 + 0.1 * abs(choice[2] - 6)) * (1 + 0.1 * abs(choice[3] - 1));
}

static void run_trials(Search *search, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        Point point;
        KernelSearch *kernel = search_propose(search, &point);
        ck_assert_ptr_nonnull(kernel);
        kernel_search_record(kernel, &point,
                             time_at(&point) * (strcmp(kernel->name, "slow") == 0 ? 4 : 1));
    }
}

START_TEST(every_strategy_visits_each_valid_point_once)
{
    Search search = {.strategy = (Strategy)_i, .random = {7}};
    KernelSearch *kernel = search_add_kernel(&search, "k", space_with(3, 5));
    size_t proposals = 0;
    while (!search_exhausted(&search)) {
        Point point;
        if (!search_propose(&search, &point))
            continue;
        proposals++;
        ck_assert(no_two_equal_neighbours(NULL, &point));
        // Some stay pending, and some fail.
        if (proposals % 5)
            kernel_search_record(kernel, &point, proposals % 7 ? time_at(&point) : 0);
    }
    ck_assert_uint_eq(proposals, 5 * 4 * 5);
    ck_assert_uint_eq(kernel->tried.count, proposals);
    search_free(&search);
}
END_TEST

static bool nothing_fits(const void *context, const Point *point)
{
    (void)context, (void)point;
    return false;
}

START_TEST(a_huge_space_with_no_valid_point_is_given_up)
{
    Search search = {0};
    Space space = space_with(16, EXTENT);
    space.fits = nothing_fits;
    const KernelSearch *kernel = search_add_kernel(&search, "k", space);
    while (!search_exhausted(&search))
        ck_assert_ptr_null(search_propose(&search, &(Point){0}));
    ck_assert_uint_eq(kernel->walk.visited, 200000);
    search_free(&search);
}
END_TEST

static double usual_best(Strategy strategy, size_t tunables, size_t trials, const Search *similar)
{
    enum { SEEDS = 6 };
    double logs = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Search search = {.strategy = strategy, .random = {seed}, .traits = {{1}}};
        search_add_kernel(&search, "k", space_with(tunables, EXTENT));
        if (similar)
            vector_push(&search.similar, similar);
        run_trials(&search, trials);
        logs += log(search_best_us(&search));
        search_free(&search);
    }
    return exp(logs / SEEDS);
}

START_TEST(guided_finds_the_best_of_sixteen_million_points)
{
    ck_assert_double_lt(usual_best(STRATEGY_GUIDED, 8, 80, NULL), 10.5);
    ck_assert_double_gt(usual_best(STRATEGY_RANDOM, 8, 80, NULL), 11);
}
END_TEST

START_TEST(a_similar_layer_gives_a_head_start)
{
    Search similar = {.random = {99}};
    search_add_kernel(&similar, "k", space_with(4, EXTENT));
    run_trials(&similar, 60);
    ck_assert_double_lt(usual_best(STRATEGY_GUIDED, 4, 3, &similar), 10.5);
    ck_assert_double_gt(usual_best(STRATEGY_GUIDED, 4, 3, NULL), 13);
    search_free(&similar);
}
END_TEST

START_TEST(trials_shift_to_the_promising_kernel)
{
    Search search = {0};
    const KernelSearch *slow = search_add_kernel(&search, "slow", space_with(4, EXTENT));
    const KernelSearch *fast = search_add_kernel(&search, "fast", space_with(4, EXTENT));
    run_trials(&search, 50);
    ck_assert_uint_ge(slow->tried.count, 1);
    ck_assert_uint_ge(fast->tried.count, 45);
    search_free(&search);
}
END_TEST

START_TEST(importance_names_the_tunable_that_matters)
{
    Search search = {.strategy = STRATEGY_RANDOM};
    const KernelSearch *kernel = search_add_kernel(&search, "k", space_with(5, EXTENT));
    double shares[MAX_DIMENSIONS];
    run_trials(&search, 3);
    ck_assert(!importance_of(kernel, shares));
    run_trials(&search, 200);
    ck_assert(importance_of(kernel, shares));
    ck_assert_double_gt(shares[1], 0.6);
    ck_assert_double_lt(shares[5], 0.02);
    search_free(&search);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_strategy_visits_each_valid_point_once, 0,
                        (int)strategy_names.count);
    tcase_add_test(tests, a_huge_space_with_no_valid_point_is_given_up);
    tcase_add_test(tests, guided_finds_the_best_of_sixteen_million_points);
    tcase_add_test(tests, a_similar_layer_gives_a_head_start);
    tcase_add_test(tests, trials_shift_to_the_promising_kernel);
    tcase_add_test(tests, importance_names_the_tunable_that_matters);
}
