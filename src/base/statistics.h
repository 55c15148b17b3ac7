// Summaries of a few measurements that one wild value doesn't upset. Both give 0 for no values.
#pragma once

#include <stdbool.h>
#include <stddef.h>

double statistics_median(const double *values, size_t count);
// The median absolute deviation, scaled to match a standard deviation.
double statistics_spread(const double *values, size_t count);

// How one time compares with another.
typedef struct {
    double factor; // the other's time over this one's: above 1 when this one is faster
    double noise;  // the least difference that counts, as a share of the faster time
    bool is_clear; // they differ by more than that
} Margin;

// Both times are above 0. A difference counts from two spreads on, and never below 1%.
Margin statistics_margin(double time, double spread, double other_time, double other_spread);
