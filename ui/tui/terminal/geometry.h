// Where panes and columns go, as pure functions of the terminal's size.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { LEAST_WIDTH = 80, LEAST_HEIGHT = 24, MAX_COLUMNS = 32, COLUMN_GAP = 2 };

typedef struct {
    int x, y, width, height;
} Rect;

bool rect_contains(Rect rect, int x, int y);
// What is inside a pane's frame and its margins.
Rect rect_inside(Rect frame);
// These take a strip from `rect`, as much as there is, and return it.
Rect rect_cut_top(Rect *rect, int height);
Rect rect_cut_bottom(Rect *rect, int height);
Rect rect_cut_left(Rect *rect, int width);
// No larger than `area`.
Rect rect_centered(Rect area, int width, int height);

typedef struct {
    Rect header, body, status, key_bar;
} ScreenPanes;

// A list, and the details of its selected row.
typedef struct {
    Rect list, details;
} DetailPanes;

typedef struct {
    Rect layers, candidates, reasons;
} LayersPanes;

typedef struct {
    Rect progress, layers, chart, leaders, failures, tunables;
} TuningPanes;

ScreenPanes geometry_screen(int width, int height);
// The details take the `lines` that they ask for, unless the list would be left too little.
DetailPanes geometry_details(Rect body, int lines);
// The candidates, whose lines are longest, always get the whole width. The reasons wrap, so they go
// beside the layers if those leave room. Where space is short, the layers get less while the
// candidates have the focus.
LayersPanes geometry_layers(Rect body, bool in_candidates, int layers_width, int layers_count);
TuningPanes geometry_tuning(Rect body);

typedef enum {
    COLUMN_RIGHT = 1,     // aligned right
    COLUMN_OPTIONAL = 2,  // left out when space is short, the last first
    COLUMN_STRETCHES = 4, // takes the space left over
    COLUMN_KEEPS_END = 8, // a long text loses its start, as kernel names differ in their ends
} ColumnFlag;

typedef struct {
    const char *title;
    int least; // the width that it may be squeezed to; 0 for never
    unsigned flags;
} Column;

// Turns the widths that columns want into ones that fit `room` with their gaps; 0 leaves one out.
void geometry_columns(const Column *columns, size_t count, int room, int *widths);
