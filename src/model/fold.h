// Arithmetic on constants, done once on the host. Each function fills `result`, whose shape the
// caller has set. Where an operand's elements are unknown, so are the result's.
#pragma once

#include "layer/formula/formula.h"
#include "model/array.h"

typedef double (*FoldFunction)(double a, double b);

// Positions along an axis: `count` of them, `step` apart. A negative `first` means fill values.
typedef struct {
    int64_t first, step, count;
} Stretch;

typedef VECTOR(Stretch) Stretches;

// Converts to the result's type, and broadcasts to its shape.
bool fold_expand(Pool *pool, const Array *array, Array *result, Error *error);
// Element by element, with broadcasting.
bool fold_combine(Pool *pool, const Array *a, const Array *b, FoldFunction function, Array *result,
                  Error *error);
// Likewise, with an array for each of the formula's inputs.
bool fold_formula(Pool *pool, const Formula *formula, const Array *arrays, size_t count,
                  Array *result, Error *error);
// What a `gather` layer computes. All three have one rank, and the positions lie in the axis.
bool fold_gather(Pool *pool, const Array *array, const Array *positions, int axis, Array *result,
                 Error *error);
// The result's axis i is the array's order[i].
bool fold_transpose(Pool *pool, const Array *array, const int *order, Array *result, Error *error);
// The array's entries at those positions along an axis.
bool fold_take(Pool *pool, const Array *array, int axis, const Stretches *stretches, double fill,
               Array *result, Error *error);
bool fold_concat(Pool *pool, const Array *parts, size_t count, int axis, Array *result,
                 Error *error);

double fold_add(double a, double b);
double fold_subtract(double a, double b);
double fold_multiply(double a, double b);
double fold_divide(double a, double b);
// A NaN on either side is the result.
double fold_max(double a, double b);
double fold_min(double a, double b);
// To the nearest value of ELEMENT_F16 or ELEMENT_BF16, which may be an infinity.
double fold_round(double value, double element);
