#include "tune/search/search.h"

#include <string.h>

// A walk yields after this many invalid points, and a sampled space is given up after so many such
// walks in a row.
enum { WALK_STRIDE = 20000, MOST_EMPTY_WALKS = 10 };

static const char *const strategies[] = {"guided", "random", "exhaustive"};
const Names strategy_names = NAMES("strategy", strategies);

typedef struct {
    char text[MAX_DIMENSIONS * 3 + 1];
} PointKey;

static PointKey key_of(const KernelSearch *kernel, const Point *point)
{
    PointKey key = {0};
    char *next = key.text;
    for (size_t i = 0; i < kernel->space.dimension_count; i++)
        for (int shift = 0; shift < 16; shift += 6)
            *next++ = (char)('0' + (point->choice[i] >> shift & 63));
    return key;
}

bool kernel_search_is_open(const KernelSearch *kernel, const Point *point)
{
    PointKey key = key_of(kernel, point);
    return !map_get(&kernel->positions, key.text, NULL) && space_holds(&kernel->space, point);
}

static TriedPoint *tried_at(KernelSearch *kernel, const Point *point)
{
    PointKey key = key_of(kernel, point);
    size_t position = kernel->tried.count;
    if (map_add(&kernel->positions, key.text, &position))
        vector_push(&kernel->tried, (TriedPoint){.point = *point, .pending = true});
    return &kernel->tried.items[position];
}

void kernel_search_begin(KernelSearch *kernel, const Point *point)
{
    tried_at(kernel, point);
}

static void consider_as_best(KernelSearch *kernel, const TriedPoint *tried)
{
    if (tried->time_us > 0 && (kernel->best_us == 0 || tried->time_us < kernel->best_us)) {
        kernel->best_us = tried->time_us;
        kernel->best = tried->point;
    }
}

void kernel_search_record(KernelSearch *kernel, const Point *point, double time_us)
{
    TriedPoint *tried = tried_at(kernel, point);
    bool corrected = !tried->pending;
    tried->time_us = time_us;
    tried->pending = false;
    consider_as_best(kernel, tried);
    if (corrected) {
        kernel->best_us = 0;
        vector_each (each, &kernel->tried)
            consider_as_best(kernel, each);
    }
}

KernelSearch *search_add_kernel(Search *search, const char *name, Space space)
{
    KernelSearch *kernel = xmalloc(sizeof *kernel);
    *kernel = (KernelSearch){.name = name, .space = space};
    kernel->walk =
        walk_start(&space, search->strategy == STRATEGY_EXHAUSTIVE ? NULL : &search->random);
    vector_push(&search->kernels, kernel);
    return kernel;
}

KernelSearch *search_find_kernel(const Search *search, const char *name)
{
    vector_each (kernel, &search->kernels)
        if (strcmp((*kernel)->name, name) == 0)
            return *kernel;
    return NULL;
}

static bool take_seed(const KernelSearch *kernel, Point *point)
{
    vector_each (seed, &kernel->seeds) {
        *point = *seed;
        if (kernel_search_is_open(kernel, point))
            return true;
    }
    return false;
}

static bool walk_on(const Search *search, KernelSearch *kernel, Point *point)
{
    for (int step = 0; step < WALK_STRIDE; step++) {
        if (!walk_next(&kernel->walk, &kernel->space, point)) {
            kernel->exhausted = true;
            return false;
        }
        if (kernel_search_is_open(kernel, point)) {
            kernel->empty_walks = 0;
            return true;
        }
    }
    if (search->strategy != STRATEGY_EXHAUSTIVE)
        kernel->exhausted = ++kernel->empty_walks == MOST_EMPTY_WALKS;
    return false;
}

// The lowest goes next. The strategies that don't learn take the kernels in turn.
static double rank_of(const Search *search, const KernelSearch *kernel)
{
    return search->strategy == STRATEGY_GUIDED ? guided_rank(search, kernel)
                                               : (double)kernel->tried.count;
}

static KernelSearch *next_kernel(const Search *search)
{
    KernelSearch *next = NULL;
    double lowest = 0;
    vector_each (kernel, &search->kernels) {
        if ((*kernel)->exhausted || (*kernel)->held_back)
            continue;
        double rank = rank_of(search, *kernel);
        if (!next || rank < lowest) {
            next = *kernel;
            lowest = rank;
        }
    }
    return next;
}

KernelSearch *search_propose(Search *search, Point *point)
{
    KernelSearch *kernel = next_kernel(search);
    if (!kernel)
        return NULL;
    bool found = take_seed(kernel, point) ||
                 (search->strategy == STRATEGY_GUIDED && guided_propose(search, kernel, point)) ||
                 walk_on(search, kernel, point);
    if (!found)
        return NULL;
    kernel_search_begin(kernel, point);
    return kernel;
}

bool search_exhausted(const Search *search)
{
    vector_each (kernel, &search->kernels)
        if (!(*kernel)->exhausted && !(*kernel)->held_back)
            return false;
    return true;
}

double search_best_us(const Search *search)
{
    double best = 0;
    vector_each (kernel, &search->kernels)
        if ((*kernel)->best_us > 0 && (best == 0 || (*kernel)->best_us < best))
            best = (*kernel)->best_us;
    return best;
}

void search_free(Search *search)
{
    vector_each (each, &search->kernels) {
        SCOPED KernelSearch *kernel = *each;
        space_free(&kernel->space);
        vector_free(&kernel->seeds);
        vector_free(&kernel->hints);
        vector_free(&kernel->tried);
        map_free(&kernel->positions);
    }
    vector_free(&search->kernels);
    vector_free(&search->similar);
}
