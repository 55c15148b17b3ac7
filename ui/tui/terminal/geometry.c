#include "ui/tui/terminal/geometry.h"

// From here on, a pane of half the width holds a full table.
enum { WIDE = 150, FRAME = 2 };

static int clamp(int value, int least, int most)
{
    return value > most ? most : value < least ? least : value;
}

bool rect_contains(Rect rect, int x, int y)
{
    return x >= rect.x && x < rect.x + rect.width && y >= rect.y && y < rect.y + rect.height;
}

Rect rect_inside(Rect frame)
{
    return (Rect){frame.x + 2, frame.y + 1, frame.width - 4, frame.height - FRAME};
}

Rect rect_cut_top(Rect *rect, int height)
{
    Rect strip = {rect->x, rect->y, rect->width, clamp(height, 0, rect->height)};
    rect->y += strip.height;
    rect->height -= strip.height;
    return strip;
}

Rect rect_cut_bottom(Rect *rect, int height)
{
    height = clamp(height, 0, rect->height);
    rect->height -= height;
    return (Rect){rect->x, rect->y + rect->height, rect->width, height};
}

Rect rect_cut_left(Rect *rect, int width)
{
    Rect strip = {rect->x, rect->y, clamp(width, 0, rect->width), rect->height};
    rect->x += strip.width;
    rect->width -= strip.width;
    return strip;
}

Rect rect_centered(Rect area, int width, int height)
{
    width = clamp(width, 0, area.width);
    height = clamp(height, 0, area.height);
    return (Rect){area.x + (area.width - width) / 2, area.y + (area.height - height) / 2, width,
                  height};
}

ScreenPanes geometry_screen(int width, int height)
{
    ScreenPanes panes = {.body = {0, 0, width, height}};
    panes.header = rect_cut_top(&panes.body, 1);
    panes.key_bar = rect_cut_bottom(&panes.body, 1);
    panes.status = rect_cut_bottom(&panes.body, 1);
    return panes;
}

DetailPanes geometry_details(Rect body, int lines)
{
    Rect details = rect_cut_bottom(&body, clamp(lines + FRAME, FRAME + 1, body.height - 6));
    return (DetailPanes){body, details};
}

LayersPanes geometry_layers(Rect body, bool in_candidates, int layers_width, int layers_count)
{
    enum { LEAST_REASONS_WIDTH = 60 };
    LayersPanes panes;
    int wanted = clamp(layers_count, 3, body.height) + FRAME + 1;
    if (body.width >= WIDE && layers_width + LEAST_REASONS_WIDTH <= body.width) {
        panes.candidates = rect_cut_bottom(&body, clamp(body.height * 42 / 100, 9, 26));
        panes.layers = rect_cut_left(&body, clamp(layers_width, body.width / 2, body.width));
        panes.reasons = body;
        return panes;
    }
    int layers = in_candidates ? clamp(body.height - 18, 0, wanted) : wanted;
    panes.layers = rect_cut_top(&body, clamp(layers, FRAME + 1, body.height * 43 / 100));
    panes.reasons = rect_cut_bottom(&body, clamp((body.height + 1) / 2, 0, 11));
    panes.candidates = body;
    return panes;
}

TuningPanes geometry_tuning(Rect body)
{
    TuningPanes panes;
    panes.progress = rect_cut_top(&body, 1);
    Rect bottom = rect_cut_bottom(&body, clamp(body.height / 4, 5, 11));
    panes.failures = rect_cut_left(&bottom, bottom.width * 55 / 100);
    panes.tunables = bottom;
    if (body.width >= WIDE && body.height >= 24) {
        panes.layers = rect_cut_left(&body, clamp(body.width * 38 / 100, 50, 70));
        panes.leaders = rect_cut_bottom(&body, clamp(body.height * 40 / 100, 6, 13));
    } else {
        panes.leaders = rect_cut_bottom(&body, clamp(body.height * 40 / 100, 6, 13));
        panes.layers = rect_cut_left(&body, body.width * 55 / 100);
    }
    panes.chart = body;
    return panes;
}

static int total_width(const int *widths, size_t count)
{
    int total = -COLUMN_GAP;
    for (size_t i = 0; i < count; i++)
        total += widths[i] ? widths[i] + COLUMN_GAP : 0;
    return total;
}

// Narrows the widest column that is above its floor, again and again, until they fit.
static void squeeze(const int *floors, size_t count, int room, int *widths)
{
    for (int excess = total_width(widths, count) - room; excess > 0; excess--) {
        int *widest = NULL;
        for (size_t i = 0; i < count; i++)
            if (widths[i] > floors[i] && (!widest || widths[i] > *widest))
                widest = &widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

void geometry_columns(const Column *columns, size_t count, int room, int *widths)
{
    int floors[MAX_COLUMNS] = {0};
    for (size_t i = 0; i < count; i++)
        floors[i] = columns[i].least ? clamp(columns[i].least, 0, widths[i]) : widths[i];
    for (size_t i = count; i-- > 0 && total_width(floors, count) > room;)
        if (columns[i].flags & COLUMN_OPTIONAL)
            floors[i] = widths[i] = 0;
    squeeze(floors, count, room, widths);
    // When even the floors don't fit, every column is narrowed.
    for (size_t i = 0; i < count; i++)
        floors[i] = 1;
    squeeze(floors, count, room, widths);
    for (size_t i = 0; i < count; i++)
        if (widths[i] && columns[i].flags & COLUMN_STRETCHES && total_width(widths, count) < room)
            widths[i] += room - total_width(widths, count);
}
