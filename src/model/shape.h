// The shape of a tensor in a model, of any rank.
#pragma once

#include "layer/tensor.h"

enum { MAX_RANK = 8, SIZE_DYNAMIC = -1 };

typedef struct {
    int rank;
    int64_t size[MAX_RANK];
} Shape;

typedef struct {
    char text[21 * MAX_RANK + 1];
} ShapeText;

// Refuses a size that is negative, and a shape too large for any layer.
bool shape_check(const Shape *shape, Error *error);
int64_t shape_count(const Shape *shape);
// The product of the sizes from `first` up to, but not including, `end`.
int64_t shape_span(const Shape *shape, int first, int end);
// A bit for each axis from `first` on.
static inline uint32_t axes_from(int first, int rank)
{
    return first < rank ? BIT(rank) - BIT(first) : 0;
}

bool shape_equal(const Shape *a, const Shape *b);
bool shape_is_dynamic(const Shape *shape);
// The rank must be below MAX_RANK.
void shape_append(Shape *shape, int64_t size);
// With leading axes of size 1, up to `rank`.
Shape shape_widen(const Shape *shape, int rank);
// NumPy's rule. Returns false when the two don't go together.
bool shape_broadcast(const Shape *a, const Shape *b, Shape *result);

// "1x3x?x?", or "a scalar".
ShapeText shape_text(const Shape *shape);
// "1x3x224x224", also with X, × or commas.
bool shape_parse(const char *text, Shape *shape, Error *error);

// How layers see the shape: up to two axes make a BxF tensor, three make BxFx1xX, and those past
// the fourth join x. It is dense, in the default layout.
Tensor shape_to_tensor(const Shape *shape, DataType type);
// Where an axis of a shape of up to four lands in that tensor.
Axis shape_tensor_axis(const Shape *shape, int axis);
Shape shape_of_tensor(const Tensor *tensor);
