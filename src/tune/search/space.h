// The points that a search may try: a choice in each dimension, and a test of validity. A space is
// sampled and walked, and need not be listed, so it may have billions of points.
#pragma once

#include "base/random.h"
#include "base/vector.h"

enum { MOST_TUNABLES = 24 };
// The first dimension is the item's variant, and has no order. The tunables follow.
enum { VARIANT_DIMENSION, FIRST_TUNABLE_DIMENSION, MAX_DIMENSIONS = MOST_TUNABLES + 1 };

// A choice means the same in the spaces of one kernel on every item, so points carry over.
typedef struct {
    uint16_t choice[MAX_DIMENSIONS]; // unused dimensions are 0
} Point;

typedef VECTOR(Point) Points;

typedef struct {
    size_t extent;            // choices are below it
    VECTOR(uint16_t) allowed; // those that this space takes; never empty
} Dimension;

typedef struct {
    size_t dimension_count;
    Dimension dimensions[MAX_DIMENSIONS];
    bool (*fits)(const void *context, const Point *point);
    const void *context;
    // A sparse space lists its valid points, and is sampled and walked through them alone.
    Points listed;
    double valid_count; // where they are only a sample: about how many there are
} Space;

// Visits each combination of allowed choices once.
typedef struct {
    uint64_t size, visited;
    uint64_t keys[3]; // of the shuffle; all 0 to go in order
} SpaceWalk;

bool point_equal(const Point *a, const Point *b);
// It allows every choice.
Dimension dimension_of(size_t extent);

// The combinations of allowed choices, valid or not; at most 2^62.
uint64_t space_size(const Space *space);
// Whether their dimensions have the same extents, so that points carry over.
bool space_is_like(const Space *space, const Space *other);
// Whether every choice is allowed and the point fits.
bool space_holds(const Space *space, const Point *point);
// Gives the dimension a random allowed choice. These two don't test validity.
void space_mutate(const Space *space, size_t dimension, Random *random, Point *point);
Point space_sample(const Space *space, Random *random);
// Moves each choice that isn't allowed to the nearest that is.
Point space_nearest(const Space *space, const Point *point);
void space_free(Space *space);

// Shuffled, unless `random` is NULL.
SpaceWalk walk_start(const Space *space, Random *random);
// Returns false at the end.
bool walk_next(SpaceWalk *walk, const Space *space, Point *point);
