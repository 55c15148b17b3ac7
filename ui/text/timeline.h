// The parts of a timeline's text that the explorer draws too.
#pragma once

#include "ui/text/render.h"

// The columns [*first, *end) of `width` that a step fills. With no times at all, each of the
// `count` steps gets the same. A short step's span may be empty.
void timeline_span(const cJSON *data, const cJSON *step, size_t position, size_t count, int width,
                   int *first, int *end);
// Spaces up to the step's start, and then its bar. The caller frees it.
char *timeline_bar(const cJSON *data, const cJSON *step, size_t position, size_t count, int width);
// "R" for a reorder, "F" for a fusion, "!" where one was refused, or "".
const char *timeline_mark(const cJSON *step);
// "~1.20 ms" for an estimate. The caller frees these two.
char *timeline_time(const cJSON *step);
char *timeline_summary(const cJSON *data);
