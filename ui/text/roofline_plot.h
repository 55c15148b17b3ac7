// The roofline plot as a grid of characters: the rate against the arithmetic for each byte, both on
// logarithmic scales. The text of `roofline` and the explorer both draw it.
#pragma once

#include "measure/roofline.h"

#include <stddef.h>

typedef struct {
    double gflops, gb_per_s;
    char mark; // that stands for it
} PlotPoint;

typedef enum { PLOT_AXIS, PLOT_ROOF, PLOT_POINT } PlotPart;

typedef struct {
    char symbol[4]; // one column; empty for a space
    PlotPart part;
    size_t point; // for PLOT_POINT
} PlotCell;

// `width` by `height` cells, row by row, which the caller frees. Where points meet, the earlier one
// shows. Those without both rates are left out.
PlotCell *roofline_plot(const Roofline *roofline, const PlotPoint *points, size_t count, int width,
                        int height);
// 1 to 9, a to z, and then a dot.
char plot_mark(size_t position);
