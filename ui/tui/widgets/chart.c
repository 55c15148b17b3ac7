#include "ui/tui/widgets/chart.h"

#include "ui/text/render.h"
#include "ui/tui/terminal/draw.h"

#include <math.h>

enum { AXIS_WIDTH = 10, LINES_PER_LABEL = 4 };

// Times differ by orders of magnitude, so the scale is logarithmic.
typedef struct {
    Rect plot;
    double fastest, slowest;
    size_t trials;
} Scale;

static int row_of(const Scale *scale, double time_us)
{
    double height = log(time_us / scale->fastest) / log(scale->slowest / scale->fastest);
    return (int)lround((1 - height) * (scale->plot.height - 1));
}

static int column_of(const Scale *scale, size_t trial)
{
    return (int)(trial * (size_t)scale->plot.width / scale->trials);
}

static void plot(const Scale *scale, int column, int row, Style style, const char *symbol)
{
    Pen pen = {scale->plot.x + column, scale->plot.y + row, scale->plot.x + scale->plot.width};
    pen_write(&pen, style, symbol);
}

static void draw_axes(const Scale *scale, Rect labels)
{
    int last = scale->plot.height - 1;
    for (int row = 0; row <= last; row++) {
        bool labelled = row == 0 || ((last - row) % LINES_PER_LABEL == 0 && row > 1);
        double time_us = scale->slowest * pow(scale->fastest / scale->slowest, (double)row / last);
        Pen pen = pen_next_line(&labels);
        pen_cell(&pen, STYLE_MUTED, AXIS_WIDTH - 2, COLUMN_RIGHT,
                 labelled ? render_time(time_us) : "");
        pen_printf(&pen, STYLE_MUTED, " %s", display_symbol(labelled ? "┤" : "│", "|"));
    }
    Pen pen = pen_next_line(&labels);
    pen.x += AXIS_WIDTH - 1;
    pen.end += scale->plot.width;
    pen_write(&pen, STYLE_MUTED, display_symbol("╰", "+"));
    pen_repeat(&pen, STYLE_MUTED, scale->plot.width, display_symbol("─", "-"));
}

static void draw_best(const Scale *scale, const ItemProgress *item)
{
    size_t trial = 0;
    for (int column = 0, previous = -1; column < scale->plot.width; column++) {
        while (trial + 1 < scale->trials && column_of(scale, trial + 1) <= column)
            trial++;
        double best_us = item->points.items[trial].best_us;
        if (best_us <= 0)
            continue;
        int row = row_of(scale, best_us);
        bool drops = previous >= 0 && row > previous;
        for (int step = previous; drops && step < row; step++)
            plot(scale, column, step, STYLE_GOOD,
                 display_symbol(step == previous ? "╮" : "│", "|"));
        plot(scale, column, row, STYLE_GOOD, display_symbol(drops ? "╰" : "─", "="));
        previous = row;
    }
}

static void widen(Scale *scale, double time_us)
{
    if (time_us > 0) {
        scale->fastest = fmin(scale->fastest, time_us);
        scale->slowest = fmax(scale->slowest, time_us);
    }
}

void chart_draw(const ItemProgress *item, Rect area)
{
    Scale scale = {.plot = area, .fastest = INFINITY, .trials = item->points.count};
    vector_each (point, &item->points) {
        widen(&scale, point->time_us);
        widen(&scale, point->best_us);
    }
    if (scale.slowest <= 0) {
        draw_paragraph(&area, STYLE_MUTED, "Each trial's time appears here.");
        return;
    }
    scale.slowest = fmax(scale.slowest, scale.fastest * 1.1);
    Rect labels = rect_cut_left(&scale.plot, AXIS_WIDTH);
    rect_cut_bottom(&scale.plot, 1);
    draw_axes(&scale, labels);
    draw_best(&scale, item);
    for (size_t trial = 0; trial < scale.trials; trial++) {
        const TrialPoint *point = &item->points.items[trial];
        int column = column_of(&scale, trial);
        if (point->time_us <= 0)
            plot(&scale, column, scale.plot.height, STYLE_BAD, SYMBOL_NO);
        else
            plot(&scale, column, row_of(&scale, point->time_us),
                 point->time_us <= point->best_us ? STYLE_GOOD : STYLE_ACCENT,
                 display_symbol("•", "o"));
    }
}
