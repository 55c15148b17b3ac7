#include "tune/search/search.h"

#include "tune/search/guided.h"

#include <string.h>

// A walk yields after this many invalid points, and a sampled space is given up after so many such
// walks in a row.
enum { WALK_STRIDE = 20000, MOST_FRUITLESS_WALKS = 10 };

static const char *const strategies[] = {"guided", "random", "exhaustive"};
const Names strategy_names = NAMES("strategy", strategies);

typedef struct {
    char text[MAX_DIMENSIONS * 3 + 1];
} PointKey;

static PointKey key_of(const Arm *arm, const Point *point)
{
    PointKey key = {0};
    char *next = key.text;
    for (size_t i = 0; i < arm->space.dimension_count; i++)
        for (int shift = 0; shift < 16; shift += 6)
            *next++ = (char)('0' + (point->choice[i] >> shift & 63));
    return key;
}

bool arm_is_open(const Arm *arm, const Point *point)
{
    PointKey key = key_of(arm, point);
    return !map_get(&arm->positions, key.text, NULL) && space_holds(&arm->space, point);
}

static Observation *observation_at(Arm *arm, const Point *point)
{
    PointKey key = key_of(arm, point);
    size_t position = arm->observations.count;
    if (!map_get(&arm->positions, key.text, &position)) {
        map_set(&arm->positions, key.text, position);
        vector_push(&arm->observations, (Observation){.point = *point, .pending = true});
    }
    return &arm->observations.items[position];
}

void arm_begin(Arm *arm, const Point *point)
{
    observation_at(arm, point);
}

static void consider_as_best(Arm *arm, const Observation *observation)
{
    if (observation->time_us > 0 && (arm->best_us == 0 || observation->time_us < arm->best_us)) {
        arm->best_us = observation->time_us;
        arm->best = observation->point;
    }
}

void arm_observe(Arm *arm, const Point *point, double time_us)
{
    Observation *observation = observation_at(arm, point);
    bool corrected = !observation->pending;
    observation->time_us = time_us;
    observation->pending = false;
    consider_as_best(arm, observation);
    if (corrected) {
        arm->best_us = 0;
        vector_each (each, &arm->observations)
            consider_as_best(arm, each);
    }
}

Arm *search_add_arm(Search *search, const char *kernel, Space space)
{
    Arm *arm = xmalloc(sizeof *arm);
    *arm = (Arm){.kernel = kernel, .space = space};
    arm->walk =
        walk_start(&space, search->strategy == STRATEGY_EXHAUSTIVE ? NULL : &search->random);
    vector_push(&search->arms, arm);
    return arm;
}

Arm *search_find_arm(const Search *search, const char *kernel)
{
    vector_each (arm, &search->arms)
        if (strcmp((*arm)->kernel, kernel) == 0)
            return *arm;
    return NULL;
}

static bool take_seed(const Arm *arm, Point *point)
{
    vector_each (seed, &arm->seeds) {
        *point = *seed;
        if (arm_is_open(arm, point))
            return true;
    }
    return false;
}

static bool walk_on(const Search *search, Arm *arm, Point *point)
{
    for (int step = 0; step < WALK_STRIDE; step++) {
        if (!walk_next(&arm->walk, &arm->space, point)) {
            arm->exhausted = true;
            return false;
        }
        if (arm_is_open(arm, point)) {
            arm->fruitless_walks = 0;
            return true;
        }
    }
    if (search->strategy != STRATEGY_EXHAUSTIVE)
        arm->exhausted = ++arm->fruitless_walks == MOST_FRUITLESS_WALKS;
    return false;
}

// The lowest goes next. The strategies that don't learn take the kernels in turn.
static double rank_of(const Search *search, const Arm *arm)
{
    return search->strategy == STRATEGY_GUIDED ? guided_rank(search, arm)
                                               : (double)arm->observations.count;
}

static Arm *next_arm(const Search *search)
{
    Arm *next = NULL;
    double lowest = 0;
    vector_each (arm, &search->arms) {
        if ((*arm)->exhausted || (*arm)->held_back)
            continue;
        double rank = rank_of(search, *arm);
        if (!next || rank < lowest) {
            next = *arm;
            lowest = rank;
        }
    }
    return next;
}

Arm *search_propose(Search *search, Point *point)
{
    Arm *arm = next_arm(search);
    if (!arm)
        return NULL;
    bool found = take_seed(arm, point) ||
                 (search->strategy == STRATEGY_GUIDED && guided_propose(search, arm, point)) ||
                 walk_on(search, arm, point);
    if (!found)
        return NULL;
    arm_begin(arm, point);
    return arm;
}

bool search_exhausted(const Search *search)
{
    vector_each (arm, &search->arms)
        if (!(*arm)->exhausted && !(*arm)->held_back)
            return false;
    return true;
}

double search_best_us(const Search *search)
{
    double best = 0;
    vector_each (arm, &search->arms)
        if ((*arm)->best_us > 0 && (best == 0 || (*arm)->best_us < best))
            best = (*arm)->best_us;
    return best;
}

void search_free(Search *search)
{
    vector_each (each, &search->arms) {
        Arm *arm = *each;
        space_free(&arm->space);
        vector_free(&arm->seeds);
        vector_free(&arm->hints);
        vector_free(&arm->observations);
        map_free(&arm->positions);
        free(arm);
    }
    vector_free(&search->arms);
    vector_free(&search->relatives);
}
