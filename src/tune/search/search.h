// Decides what to try next for one item. It knows nothing of devices, so a recorded space can
// drive it as well as a real one.
#pragma once

#include "base/map.h"
#include "base/names.h"
#include "tune/search/surrogate.h"

typedef enum { STRATEGY_GUIDED, STRATEGY_RANDOM, STRATEGY_EXHAUSTIVE } Strategy;

typedef struct {
    Point point;
    double time_us; // 0 when it failed
    bool pending;
} TriedPoint;

// One kernel's part of a search.
typedef struct KernelSearch {
    const char *name; // by which similar searches find it
    Space space;
    double prior_penalty; // how much slower than the best it is presumed to be, as a logarithm
    bool held_back;       // it gets no trials for now
    Points seeds;         // tried first, in order, by every strategy
    Points hints;         // likely to be good; only the guided strategy takes them

    VECTOR(TriedPoint) tried;
    Map positions;  // of each point in `tried`
    double best_us; // 0 before the first success
    Point best;
    SpaceWalk walk;
    int empty_walks;
    bool exhausted;
    Relevance relevance;
    bool has_relevance; // it has learned its own
} KernelSearch;

typedef struct Search {
    Strategy strategy;
    Random random;
    Traits traits;
    VECTOR(KernelSearch *) kernels;
    VECTOR(const struct Search *) similar; // of similar items on the device, the nearest first
} Search;

extern const Names strategy_names;

// Takes the space.
KernelSearch *search_add_kernel(Search *search, const char *name, Space space);
// NULL when the search doesn't have the kernel.
KernelSearch *search_find_kernel(const Search *search, const char *name);
// Gives an untried point, which is then pending, and its kernel. NULL when it found none this time:
// ask search_exhausted whether to try again.
KernelSearch *search_propose(Search *search, Point *point);
bool search_exhausted(const Search *search);
// 0 before the first success.
double search_best_us(const Search *search);
void search_free(Search *search);

// Whether the point is valid, and neither tried nor pending.
bool kernel_search_is_open(const KernelSearch *kernel, const Point *point);
void kernel_search_begin(KernelSearch *kernel, const Point *point);
// Records or corrects a result, whether or not the point was proposed.
void kernel_search_record(KernelSearch *kernel, const Point *point, double time_us);

// guided.c, the default strategy. Trials go to the kernel that could most plausibly be the fastest
// and, in its space, to the point where the surrogate expects the largest improvement.

// An optimistic guess of how much slower than the item's best the kernel is, as a logarithm.
double guided_rank(const Search *search, const KernelSearch *kernel);
// Returns false when it has nothing to go on, or finds no open point.
bool guided_propose(Search *search, KernelSearch *kernel, Point *point);

// importance.c: how much of the variation in a kernel's times each dimension explains. The shares
// add up to 1. Returns false when the trials are too few, or nothing explains them.
bool importance_of(const KernelSearch *kernel, double shares[MAX_DIMENSIONS]);
