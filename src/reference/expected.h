// Comparing a buffer of any type with the content that is expected of it.
#pragma once

#include "reference/scalar.h"

// An element passes when |got - want| <= absolute + relative × |want|. A NaN or an infinity passes
// only for its like.
typedef struct {
    VectorType type; // the fourth lane of a vector of three holds anything
    double absolute, relative;
    bool same_bytes; // in place of the rule
} ElementRule;

typedef struct {
    size_t bytes;
    const char *want;
    // What the buffer held before the launch, if that is poison; else NULL. Where `want` has it
    // too, nothing may be written.
    const char *poison;
} ExpectedContent;

// Whether the element at that position, counted in scalars, is the padding of a vector of three.
static inline bool element_is_padding(VectorType type, size_t position)
{
    return type.lanes == 3 && position % 4 == 3;
}

// Raises `worst` to the largest error, as a share of the tolerance. The error describes the first
// element that fails, in the buffer called `name`.
bool expected_compare(const ElementRule *rule, const ExpectedContent *expected, const char *got,
                      const char *name, double *worst, Error *error);
// The size of a usual finite element: their root mean square, unless a few huge ones dominate it.
double expected_usual_size(VectorType type, const char *want, size_t bytes);
