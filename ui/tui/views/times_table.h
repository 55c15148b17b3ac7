// What both Layers views show of their rows' times: the columns, the order and the keys.
#pragma once

#include "context/times/evidence.h"
#include "context/times/row_table.h"
#include "ui/tui/views/view.h"

// The explorer has one, which the Layers view in its place fills.
typedef struct {
    RowTable table;
    unsigned long changes; // of the context's times, when the table last took them
    double longest_us;     // that a bar stands for
    unsigned shown;        // a bit for each of the optional columns
    const ListType *own;   // that the next two were made from
    Column columns[MAX_COLUMNS];
    ListType list_type;
    unsigned long keys_pressed; // when the latest race or roofline began
} TimesTable;

// After the rows have changed: sums them, and gives the list their order. The selection stays.
void times_table_arrange(View *view);
// Takes in new times, if there are any. Returns whether there were.
bool times_table_update(View *view);
// Selects the row, or the one that it is folded into.
void times_table_select(View *view, size_t row);
// Gives the list the columns of `own`, with those of the times in place of the one named "time".
// `minor_columns` has a bit for each of its own that gives way to a headroom or a baseline.
void times_table_set_columns(View *view, const ListType *own, uint32_t minor_columns);
// A row's name, which is the first column, and the number of those that are folded into it.
void times_table_add_name(const View *view, size_t row, const char *name, Cells *cells);
// Whether the row stands for others that differ from it, so that its own details would mislead.
bool times_table_is_mixed(const View *view, size_t row);
void times_table_add_cells(const View *view, size_t row, Cells *cells);
// The total, the order and the change from the baseline.
void times_table_append_title(const View *view, Text *title);

// times_details.c: fields for a pane of details.

// Its time, its rate and its headroom, and its time in the baseline.
void times_draw_row(const TimedRow *row, Rect *area);
void times_draw_evidence(const Evidence *evidence, const char *text, Rect *area);
// "race, today". Valid for the next few calls.
const char *times_origin(const RowTime *known);

// times_actions.c

void times_sort_forward(View *view);
void times_sort_backward(View *view);
void times_group(View *view);
void times_toggle_baseline(View *view);
// For a Layers view's on_result.
bool times_on_result(View *view, const Result *result);

// For both views' tables of actions, which give the race's own keys.
#define TIMES_ACTIONS                                                                            \
    {"> .", "sort", "Sort by the next of: time, headroom, kernel, name, row",                    \
     .run = times_sort_forward},                                                                 \
        {"< ,", NULL, "Sort by the previous one", .run = times_sort_backward},                   \
        {"=", "fold", "Fold equal layers; then by kernel, by kind, or not", .run = times_group}, \
        {"v", "roofline", "Plot the layers under the device's limits", "roofline"},              \
    {                                                                                            \
        "P", "baseline", "Pin the times as a baseline, or drop it", .run = times_toggle_baseline \
    }
