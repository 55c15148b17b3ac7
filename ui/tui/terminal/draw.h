// Text, bars and frames on the screen. Everything is clipped, escaped and measured in columns.
#pragma once

#include "base/vector.h"
#include "ui/text/display.h"
#include "ui/tui/terminal/geometry.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_MUTED,
    STYLE_ACCENT,
    STYLE_TITLE,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_SELECTED,
    STYLE_COUNT,
} Style;

#define SYMBOL_CHOSEN display_symbol("★", "*")
#define SYMBOL_YES display_symbol("✓", "+")
#define SYMBOL_NO display_symbol("✗", "x")
#define SYMBOL_DOT display_symbol(" · ", " | ")
#define SYMBOL_MORE display_symbol("…", "~")

// Chooses the colours, once the terminal is open.
void draw_start(void);
// Clears the next picture and gives its size.
Rect draw_begin(void);
// Shows the picture, with the cursor at that place, or hidden when `x` is negative.
void draw_finish(int x, int y);

// Writes along one line, up to `end`.
typedef struct {
    int x, y, end;
} Pen;

// Takes the top line of `area`. When there is none left, the pen writes nothing.
Pen pen_next_line(Rect *area);
// Text that doesn't fit ends in an ellipsis.
void pen_write(Pen *pen, Style style, const char *text);
void pen_printf(Pen *pen, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
// Fills exactly `width` columns. `flags` are ColumnFlags.
void pen_cell(Pen *pen, Style style, int width, unsigned flags, const char *text);
// `symbol` takes one column.
void pen_repeat(Pen *pen, Style style, int count, const char *symbol);
// With `track`, the rest of the width is marked too, as for progress.
void pen_bar(Pen *pen, Style style, int width, double fraction, bool track);

// The columns that the text takes once it is escaped.
int draw_width(const char *text);
// Takes as many lines from the top of `area` as the text needs.
void draw_paragraph(Rect *area, Style style, const char *text);
// The same beside a label. An empty text takes no line.
void draw_field(Rect *area, const char *label, Style style, const char *format, ...)
    PRINTF_LIKE(4, 5);
// A line in bold and a paragraph, in the middle of an area that has nothing else to show.
void draw_notice(Rect area, const char *headline, const char *advice);
// Clears the pane and returns its inside. `note` goes at the top right, and may be NULL.
Rect draw_frame(Rect pane, const char *title, const char *note, bool focused);
void draw_clear(Rect area);
