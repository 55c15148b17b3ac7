#include "ui/text/roofline_plot.h"

#include "ui/text/display.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { AXIS_WIDTH = 7, LEAST_PLOT_WIDTH = 20, LEAST_PLOT_HEIGHT = 5, MOST_DECADES = 3 };

// As logarithms to base 10.
typedef struct {
    double least, most;
} PlotRange;

typedef struct {
    PlotCell *cells;
    int width, height;
    int columns, rows; // inside the axes, below the line of the title
    PlotRange x, y;
} PlotGrid;

char plot_mark(size_t position)
{
    static const char marks[] = "123456789abcdefghijklmnopqrstuvwxyz.";
    return marks[position < strlen(marks) ? position : strlen(marks) - 1];
}

static void put(PlotGrid *grid, int x, int y, const char *symbol, PlotPart part, size_t point)
{
    if (x < 0 || x >= grid->width || y < 0 || y >= grid->height)
        return;
    PlotCell *cell = &grid->cells[y * grid->width + x];
    *cell = (PlotCell){.part = part, .point = point};
    snprintf(cell->symbol, sizeof cell->symbol, "%s", symbol);
}

// It is ASCII.
static void put_text(PlotGrid *grid, int x, int y, const char *text, PlotPart part)
{
    for (; *text; text++)
        put(grid, x++, y, (char[]){*text, '\0'}, part, 0);
}

static int column_of(const PlotGrid *grid, double power)
{
    double share = (power - grid->x.least) / (grid->x.most - grid->x.least);
    return AXIS_WIDTH + (int)lround(share * (grid->columns - 1));
}

static int row_of(const PlotGrid *grid, double power)
{
    double share = (grid->y.most - power) / (grid->y.most - grid->y.least);
    return 1 + (int)lround(share * (grid->rows - 1));
}

static void widen(PlotRange *range, double value)
{
    range->least = fmin(range->least, log10(value));
    range->most = fmax(range->most, log10(value));
}

static bool is_placed(const PlotPoint *point)
{
    return point->gflops > 0 && point->gb_per_s > 0;
}

static char *label_of(double power)
{
    return power >= 6   ? xasprintf("%gM", pow(10, power - 6))
           : power >= 3 ? xasprintf("%gk", pow(10, power - 3))
                        : xasprintf("%g", pow(10, power));
}

static void draw_axes(PlotGrid *grid)
{
    int bottom = 1 + grid->rows;
    put_text(grid, 0, 0, "GFLOP/s", PLOT_AXIS);
    for (int y = 1; y < bottom; y++)
        put(grid, AXIS_WIDTH - 1, y, display_symbol("│", "|"), PLOT_AXIS, 0);
    for (int x = AXIS_WIDTH; x < grid->width; x++)
        put(grid, x, bottom, display_symbol("─", "-"), PLOT_AXIS, 0);
    put(grid, AXIS_WIDTH - 1, bottom, display_symbol("╰", "+"), PLOT_AXIS, 0);
    for (int power = (int)ceil(grid->y.least); power <= grid->y.most; power++) {
        SCOPED char *label = label_of(power), *padded = xasprintf("%5s", label);
        put_text(grid, 0, row_of(grid, power), padded, PLOT_AXIS);
        put(grid, AXIS_WIDTH - 1, row_of(grid, power), display_symbol("┤", "+"), PLOT_AXIS, 0);
    }
    const char *unit = "FLOP/byte";
    int unit_x = grid->width - (int)strlen(unit);
    put_text(grid, unit_x, bottom + 1, unit, PLOT_AXIS);
    for (int power = (int)ceil(grid->x.least); power <= grid->x.most; power++) {
        SCOPED char *label = label_of(power);
        int x = column_of(grid, power), start = x - (int)strlen(label) / 2;
        put(grid, x, bottom, display_symbol("┬", "+"), PLOT_AXIS, 0);
        if (start + (int)strlen(label) < unit_x)
            put_text(grid, start, bottom + 1, label, PLOT_AXIS);
    }
}

// The slope is the memory's rate, from `from_gflops` up to the peak.
static void draw_roof(PlotGrid *grid, double from_gflops, double gflops, double gb_per_s,
                      const char *name)
{
    for (int column = 0; column < grid->columns; column++) {
        double power =
            grid->x.least + (grid->x.most - grid->x.least) * column / (grid->columns - 1);
        double rate = fmin(gb_per_s * pow(10, power), gflops);
        if (rate > from_gflops && row_of(grid, log10(rate)) <= grid->rows)
            put(grid, AXIS_WIDTH + column, row_of(grid, log10(rate)),
                rate < gflops ? display_symbol("·", ".") : display_symbol("─", "-"), PLOT_ROOF, 0);
    }
    SCOPED char *label = xasprintf("%s%.0f GFLOP/s", name, gflops);
    put_text(grid, grid->width - (int)strlen(label), row_of(grid, log10(gflops)) - 1, label,
             PLOT_ROOF);
}

static void draw_roofs(PlotGrid *grid, const Roofline *roofline)
{
    if (roofline->gflops_f16 > roofline->gflops)
        draw_roof(grid, roofline->gflops, roofline->gflops_f16, roofline->gb_per_s, "f16: ");
    draw_roof(grid, 0, roofline->gflops, roofline->gb_per_s, "");
    SCOPED char *label = xasprintf("%.*f GB/s", roofline->gb_per_s < 100, roofline->gb_per_s);
    // Above the slope, a little before its end.
    double power = log10(roofline->gflops / roofline->gb_per_s / 4);
    int x = column_of(grid, power) - (int)strlen(label) - 2;
    put_text(grid, x > AXIS_WIDTH ? x : AXIS_WIDTH,
             row_of(grid, power + log10(roofline->gb_per_s)) - 1, label, PLOT_ROOF);
}

PlotCell *roofline_plot(const Roofline *roofline, const PlotPoint *points, size_t count, int width,
                        int height)
{
    PlotGrid grid = {xcalloc((size_t)width * (size_t)height + 1, sizeof(PlotCell)),
                     width,
                     height,
                     width - AXIS_WIDTH,
                     height - 3,
                     {INFINITY, -INFINITY},
                     {INFINITY, -INFINITY}};
    if (grid.columns < LEAST_PLOT_WIDTH || grid.rows < LEAST_PLOT_HEIGHT)
        return grid.cells;
    double peak = fmax(roofline->gflops, roofline->gflops_f16);
    widen(&grid.x, roofline->gflops / roofline->gb_per_s / 50);
    widen(&grid.x, peak / roofline->gb_per_s * 4);
    widen(&grid.y, roofline->gflops / 50);
    widen(&grid.y, peak);
    for (const PlotPoint *point = points; point < points + count; point++) {
        if (is_placed(point)) {
            widen(&grid.x, point->gflops / point->gb_per_s);
            widen(&grid.y, point->gflops);
        }
    }
    // Layers that hardly compute lie on the bottom line, and leave the room to the others.
    grid.y.least = fmax(grid.y.least, log10(roofline->gflops) - MOST_DECADES);
    draw_axes(&grid);
    draw_roofs(&grid, roofline);
    for (size_t i = count; i-- > 0;)
        if (is_placed(&points[i]))
            put(&grid, column_of(&grid, log10(points[i].gflops / points[i].gb_per_s)),
                row_of(&grid, fmax(log10(points[i].gflops), grid.y.least)),
                (char[]){points[i].mark, '\0'}, PLOT_POINT, i);
    return grid.cells;
}
