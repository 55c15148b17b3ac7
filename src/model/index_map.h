// Where each element of a tensor lies in the dense tensor that it was made from by reshapes,
// transposes, slices and repeats. Its position is written as digits, and each digit has a stride.
#pragma once

#include "model/shape.h"

enum { MOST_DIGITS = 41 }; // each is at least 2, and shape_check allows 2^40 elements

typedef struct {
    int64_t size, stride; // a repeat has the stride 0
} IndexDigit;

typedef struct {
    int count;
    IndexDigit digits[MOST_DIGITS]; // the outermost first; no two neighbours could be one
    int64_t offset;
} IndexMap;

IndexMap index_map_dense(int64_t count);
void index_map_append(IndexMap *map, IndexDigit digit);
// For a map that only reorders the elements: the way back.
IndexMap index_map_inverse(const IndexMap *map);

// These take the tensor in a shape, which isn't empty. They fail, and leave the map as it was,
// where an axis would end in the middle of a digit.

// Gives each axis a map of its own.
bool index_map_split(const IndexMap *map, const Shape *shape, IndexMap axes[MAX_RANK]);
// The result's axis i is the shape's order[i].
bool index_map_transpose(IndexMap *map, const Shape *shape, const int *order);
bool index_map_slice(IndexMap *map, const Shape *shape, int axis, int64_t first, int64_t count);
// To a shape that NumPy would broadcast it to.
bool index_map_broadcast(IndexMap *map, const Shape *shape, const Shape *larger);
// Makes the tensor, which has its sizes, a view. Each of its axes must be one digit.
bool index_map_to_view(const IndexMap *map, Tensor *tensor);
