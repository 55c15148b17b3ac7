// The first part of a grid's candidates: the text up to the output's dimensions, hashed.
#pragma once

#include "cache/decode/grid_search.h"

// What the candidates that can share their tails have in common. The layouts stand for all those
// with the same order of dimensions.
typedef struct {
    Layout layout, out_layout;
    Pair out_size;
    int64_t batch;
    int extra_cost; // of its cheapest form and window, over the grid's
} Frame;

typedef VECTOR(Frame) Frames;

typedef struct {
    const TraitValue *form, *activation, *features, *window;
} Head;

// The cheapest first, with what the innermost loop reads kept apart.
typedef struct {
    uint64_t *states;
    const Piece **windows;
    Head *items;
    size_t count;
    uint32_t within[MOST_COST + 1]; // how many cost at most that much
} Heads;

// For a grid with one size.

// Those whose extra cost is at most `slack`, without a batch.
Frames frames_of(const Grid *grid, int slack);
Heads heads_make(const Grid *grid, const Frame *frame, int limit);
void heads_free(Heads *heads);

static inline size_t heads_within(const Heads *heads, int limit)
{
    return limit < 0 ? 0 : limit > MOST_COST ? heads->count : heads->within[limit];
}
