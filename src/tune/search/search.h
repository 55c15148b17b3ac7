// Decides what to try next for one layer. It knows nothing of devices, so a recorded space can
// drive it as well as a real one.
#pragma once

#include "base/map.h"
#include "tune/search/surrogate.h"

typedef enum { STRATEGY_GUIDED, STRATEGY_RANDOM, STRATEGY_EXHAUSTIVE } Strategy;

typedef struct {
    Point point;
    double time_us; // 0 when it failed
    bool pending;
} Observation;

// One kernel's part of a search.
typedef struct {
    const char *kernel; // its name, which finds it in related searches
    Space space;
    double handicap;     // how much slower than the best it is presumed to be, as a logarithm
    bool held_back;      // it gets no trials for now
    VECTOR(Point) seeds; // tried first, in order, by every strategy
    VECTOR(Point) hints; // likely to be good; only the guided strategy takes them

    VECTOR(Observation) observations;
    Map positions;  // of each point in `observations`
    double best_us; // 0 before the first success
    Point best;
    Walk walk;
    int fruitless_walks;
    bool exhausted;
    Relevance relevance;
    bool has_relevance; // it has learned its own
} Arm;

typedef struct Search {
    Strategy strategy;
    Random random;
    Traits traits;
    VECTOR(Arm *) arms;
    VECTOR(const struct Search *) relatives; // of similar layers on the device, the nearest first
} Search;

extern const Names strategy_names;

// Takes the space.
Arm *search_add_arm(Search *search, const char *kernel, Space space);
// NULL when the search doesn't have the kernel.
Arm *search_find_arm(const Search *search, const char *kernel);
// Gives an untried point, which is then pending, and its arm. NULL when it found none this time:
// ask search_exhausted whether to try again.
Arm *search_propose(Search *search, Point *point);
bool search_exhausted(const Search *search);
// 0 before the first success.
double search_best_us(const Search *search);
void search_free(Search *search);

// Whether the point is valid, and neither tried nor pending.
bool arm_is_open(const Arm *arm, const Point *point);
void arm_begin(Arm *arm, const Point *point);
// Records or corrects a result, whether or not the point was proposed.
void arm_observe(Arm *arm, const Point *point, double time_us);
