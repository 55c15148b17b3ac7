// Summaries of a few measurements that one wild value doesn't upset. Both give 0 for no values.
#pragma once

#include <stddef.h>

double statistics_median(const double *values, size_t count);
// The median absolute deviation, scaled to match a standard deviation.
double statistics_spread(const double *values, size_t count);
