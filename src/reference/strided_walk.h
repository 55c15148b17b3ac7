// Walks a tensor in short runs that are neighbours in logical order and evenly spaced in the
// buffer, in an order that keeps both sides in the cache.
#pragma once

#include "layer/tensor.h"

enum { RUN_MAX_LENGTH = 512 };

typedef struct {
    int64_t logical;     // the first element's position in b, f, y, x order
    int64_t first, step; // in the buffer, in elements
    int64_t length;
} ElementRun;

// Calls `body` for each run, from several threads when the tensor is large.
void runs_for_each(const Tensor *tensor, void (*body)(const ElementRun *run, void *context),
                   void *context);

void run_load(const ElementRun *run, DataType type, const void *buffer, float *values);
// Rounds to the nearest, ties to even. Bytes saturate; for i32 see LARGEST_EXACT_INTEGER.
void run_store(const ElementRun *run, DataType type, const float *values, void *buffer);
// Replaces each value by what a buffer of that type would hold.
void values_round(DataType type, float *values, int64_t count);

// The b, f, y and x of a position in logical order.
void logical_coordinates(const Tensor *tensor, int64_t position, int64_t at[AXIS_COUNT]);

static inline int64_t logical_position(const Tensor *tensor, const int64_t at[AXIS_COUNT])
{
    int64_t position = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        position = position * tensor->size[axis] + at[axis];
    return position;
}

// Moves to the next position in logical order.
static inline void logical_advance(const Tensor *tensor, int64_t at[AXIS_COUNT])
{
    for (int axis = AXIS_X; axis >= AXIS_B && ++at[axis] == tensor->size[axis]; axis--)
        at[axis] = 0;
}
