#include "tune/search/space.h"

#include <string.h>

#define LARGEST_SIZE (UINT64_C(1) << 62)

bool point_equal(const Point *a, const Point *b)
{
    return memcmp(a->choice, b->choice, sizeof a->choice) == 0;
}

Dimension dimension_of(size_t extent)
{
    Dimension dimension = {extent};
    for (size_t choice = 0; choice < extent; choice++)
        vector_push(&dimension.allowed, (uint16_t)choice);
    return dimension;
}

bool space_is_like(const Space *space, const Space *other)
{
    for (size_t i = 0; i < MAX_DIMENSIONS; i++)
        if (space->dimensions[i].extent != other->dimensions[i].extent)
            return false;
    return true;
}

uint64_t space_size(const Space *space)
{
    uint64_t size = 1;
    for (size_t i = 0; i < space->dimension_count; i++) {
        size_t count = space->dimensions[i].allowed.count;
        size = size > LARGEST_SIZE / count ? LARGEST_SIZE : size * count;
    }
    return size;
}

Point space_nearest(const Space *space, const Point *point)
{
    Point nearest = {0};
    for (size_t i = 0; i < space->dimension_count; i++) {
        const Dimension *dimension = &space->dimensions[i];
        nearest.choice[i] = dimension->allowed.items[0];
        vector_each (choice, &dimension->allowed)
            if (abs(*choice - point->choice[i]) < abs(nearest.choice[i] - point->choice[i]))
                nearest.choice[i] = *choice;
    }
    return nearest;
}

bool space_holds(const Space *space, const Point *point)
{
    Point nearest = space_nearest(space, point);
    return point_equal(&nearest, point) && space->fits(space->context, point);
}

void space_mutate(const Space *space, size_t dimension, Random *random, Point *point)
{
    const Dimension *changed = &space->dimensions[dimension];
    point->choice[dimension] = changed->allowed.items[random_next(random) % changed->allowed.count];
}

Point space_sample(const Space *space, Random *random)
{
    if (space->listed.count)
        return space->listed.items[random_next(random) % space->listed.count];
    Point point = {0};
    for (size_t i = 0; i < space->dimension_count; i++)
        space_mutate(space, i, random, &point);
    return point;
}

void space_free(Space *space)
{
    for (size_t i = 0; i < space->dimension_count; i++)
        vector_free(&space->dimensions[i].allowed);
    vector_free(&space->listed);
}

SpaceWalk walk_start(const Space *space, Random *random)
{
    SpaceWalk walk = {.size = space->listed.count ? space->listed.count : space_size(space)};
    for (size_t i = 0; random && i < COUNT_OF(walk.keys); i++)
        walk.keys[i] = random_next(random) | 1;
    return walk;
}

// Each step permutes the numbers of `bits` bits. Repeating them until the result is in range
// permutes the numbers below the size.
static uint64_t shuffle(const SpaceWalk *walk, uint64_t position)
{
    int bits = 64 - __builtin_clzll(walk->size);
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    do {
        for (size_t i = 0; i < COUNT_OF(walk->keys); i++) {
            position = (position * walk->keys[i] + (walk->keys[i] >> 32)) & mask;
            position ^= position >> (bits + 1) / 2;
        }
    } while (position >= walk->size);
    return position;
}

bool walk_next(SpaceWalk *walk, const Space *space, Point *point)
{
    if (walk->visited == walk->size)
        return false;
    uint64_t position = walk->keys[0] ? shuffle(walk, walk->visited) : walk->visited;
    walk->visited++;
    if (space->listed.count) {
        *point = space->listed.items[position];
        return true;
    }
    *point = (Point){0};
    for (size_t i = space->dimension_count; i-- > 0;) {
        const Dimension *dimension = &space->dimensions[i];
        point->choice[i] = dimension->allowed.items[position % dimension->allowed.count];
        position /= dimension->allowed.count;
    }
    return true;
}
