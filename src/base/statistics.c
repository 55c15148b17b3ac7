#include "base/statistics.h"

#include "base/alloc.h"

#include <math.h>
#include <string.h>

#define NORMAL_SCALE 1.4826

static int ascending(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

double statistics_median(const double *values, size_t count)
{
    if (count == 0)
        return 0;
    SCOPED double *sorted = memcpy(xcalloc(count, sizeof *sorted), values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    return (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

double statistics_spread(const double *values, size_t count)
{
    double median = statistics_median(values, count);
    SCOPED double *deviations = xcalloc(count, sizeof *deviations);
    for (size_t i = 0; i < count; i++)
        deviations[i] = fabs(values[i] - median);
    return NORMAL_SCALE * statistics_median(deviations, count);
}

Margin statistics_margin(double time, double spread, double other_time, double other_spread)
{
    // As ratios: a slow time's large spread says nothing of how near it can come to a fast one.
    double noise = fmax(expm1(2 * hypot(spread / time, other_spread / other_time)), 0.01);
    double factor = other_time / time;
    return (Margin){factor, noise, fmax(factor, 1 / factor) > 1 + noise};
}
