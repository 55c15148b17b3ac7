// Numbers as users type them, and the integer arithmetic that tensors need.
#pragma once

#include "base/error.h"

#include <stdint.h>

bool number_parse_integer(const char *text, int64_t least, int64_t most, int64_t *value,
                          Error *error);
// A finite real number.
bool number_parse_real(const char *text, double *value, Error *error);
// A positive time: 250ms, 30s, 2m, 1.5h, or plain seconds.
bool number_parse_duration(const char *text, double *seconds, Error *error);

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp_i64(int64_t value, int64_t least, int64_t most)
{
    return min_i64(max_i64(value, least), most);
}

// For a >= 0 and b > 0.
static inline int64_t ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t round_up(int64_t a, int64_t b)
{
    return ceil_div(a, b) * b;
}
