// A table to scroll, filter and select in. Its owner keeps the rows, and is asked only for the few
// that are drawn, so a list of any length is quick.
#pragma once

#include "ui/tui/terminal/draw.h"

#define NO_ROW ((size_t)-1)

typedef struct {
    struct {
        Text text;
        Style style;
        double bar; // the share of the cell to fill, or negative for text
    } items[MAX_COLUMNS];
    size_t count;
    size_t spanning; // the number of the cell that takes the rest of the row, from 1; or 0
} Cells;

void cells_add(Cells *cells, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void cells_add_bar(Cells *cells, Style style, double fraction);
// The latest cell takes the rest of the row, but for the text of one more at its end.
void cells_span(Cells *cells);

typedef struct {
    const Column *columns; // ended by one without a title
    // Cells beyond the columns aren't shown, but the filter sees them.
    void (*fill)(void *owner, size_t row, Cells *cells);
    bool (*keep)(void *owner, size_t row); // leaves rows out; may be NULL
    // Describes the filter when the owner applies it; with NULL, its words are sought in the cells.
    const char *own_filter;
    bool scrolls; // it has no cursor, and moves as a page does
} ListType;

typedef struct {
    const ListType *type;
    void *owner;
    size_t rows;          // the owner's
    VECTOR(size_t) order; // those of them to list; empty for all, as they come
    size_t examined;      // of those, so far
    VECTOR(size_t) shown; // those that passed
    size_t cursor, top;   // positions in `shown`
    size_t wanted;        // the row to select once it is examined, or NO_ROW
    Text filter;
    int widths[MAX_COLUMNS]; // only ever widened, so that columns stay put while scrolling
    bool measured;
    Rect pane, area; // as last drawn: with the frame, and the rows alone
} List;

void list_free(List *list);
// The rows have changed. The selection stays on its row's number, or as near as it can.
void list_set_rows(List *list, size_t rows);
// The rows are all new, so the list starts at the top with fresh widths.
void list_restart(List *list, size_t rows);
// Lists only these rows, in this order, until their number changes or the list restarts; with none,
// all. The selection stays on its row if that is among them.
void list_set_order(List *list, const size_t *order, size_t count);
// The columns are other ones, or may have become narrower.
void list_forget_widths(List *list);
void list_set_filter(List *list, const char *filter);
// Examines rows for a few milliseconds. Returns whether any are left.
bool list_work(List *list);

// The owner's row, or NO_ROW.
size_t list_selected(const List *list);
// Clears a filter that hides the row.
void list_select(List *list, size_t row);
void list_move(List *list, long steps);
// Selects the row on that line of the screen. Returns whether it was selected already.
bool list_click(List *list, int y);

// The width of a pane in which nothing would be cut, going by the rows in sight and the next few.
int list_wanted_width(List *list);
// Draws the frame, with the position and the filter, and the rows. An empty list shows `advice`.
void list_draw(List *list, Rect pane, const char *title, bool focused, const char *advice);
