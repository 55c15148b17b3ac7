// A Gaussian process that predicts one kernel's speed from the trials so far, on this item and on
// similar ones. Two trials are expected to agree less with each tunable in which they differ, and
// with the distance between their items; how much less is learned.
#pragma once

#include "tune/search/space.h"

enum { TRAIT_COUNT = 8 };

// An item as numbers whose differences add up to how unlike two items are.
typedef struct {
    double values[TRAIT_COUNT];
} Traits;

typedef struct {
    Point point;
    const Traits *traits;
    double score; // from 0 to 1, which is the best
    bool pending; // it has no score yet, but need not be explored again
} ScoredPoint;

typedef VECTOR(ScoredPoint) ScoredPoints;

enum { RELEVANCE_ITEM = MAX_DIMENSIONS, RELEVANCE_NOISE, RELEVANCE_COUNT };

// How much each dimension, the item and noise matter, as logarithms. Zeroed, it is the prior.
typedef struct {
    double logs[RELEVANCE_COUNT];
} Relevance;

typedef struct {
    double mean, deviation;
} Prediction;

typedef struct Surrogate Surrogate;

double traits_distance(const Traits *a, const Traits *b);

// Predicts for the item with `traits`. The pending samples come last, and at least one isn't.
// `relevance` takes a few random steps towards what explains the samples, so it improves with each
// fit. The space and the samples must outlive the result.
Surrogate *surrogate_fit(const Space *space, const Traits *traits, const ScoredPoints *samples,
                         Relevance *relevance, Random *random);
Prediction surrogate_predict(Surrogate *surrogate, const Point *point);
void surrogate_free(Surrogate *surrogate);

// By how much the score is expected to exceed `best`, counting a shortfall as nothing.
double prediction_improvement(Prediction prediction, double best);
