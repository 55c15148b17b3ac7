#include "ui/tui/terminal/draw.h"

#include "base/number.h"

#include <curses.h>
#include <math.h>
#include <string.h>
#include <wchar.h>

// The 256-colour shades are of middle brightness, so they read on light and dark backgrounds. So
// do the basic colours used, which leave out yellow and blue.
static const struct {
    short shade, basic;
    attr_t with_colour, without_colour;
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {-1, -1, A_NORMAL, A_NORMAL},
    [STYLE_STRONG] = {-1, -1, A_BOLD, A_BOLD},
    [STYLE_MUTED] = {244, -1, A_NORMAL, A_DIM},
    [STYLE_ACCENT] = {32, COLOR_CYAN, A_NORMAL, A_NORMAL},
    [STYLE_TITLE] = {32, COLOR_CYAN, A_BOLD, A_BOLD},
    [STYLE_GOOD] = {34, COLOR_GREEN, A_NORMAL, A_NORMAL},
    [STYLE_WARNING] = {172, COLOR_MAGENTA, A_NORMAL, A_NORMAL},
    [STYLE_BAD] = {167, COLOR_RED, A_NORMAL, A_NORMAL},
    [STYLE_SELECTED] = {231, -1, A_NORMAL, A_REVERSE},
};
enum { SELECTED_BACKGROUND = 25, LABEL_WIDTH = 11 };

static attr_t attributes[STYLE_COUNT];

void draw_start(void)
{
    const char *no_colour = getenv("NO_COLOR");
    bool coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                    use_default_colors() == OK;
    for (int style = 0; style < STYLE_COUNT; style++) {
        // A terminal with more colours than that takes their numbers as red, green and blue.
        short colour = !coloured ? -1 : COLORS == 256 ? looks[style].shade : looks[style].basic;
        attributes[style] = looks[style].without_colour;
        if (colour < 0)
            continue;
        init_pair((short)style, colour, style == STYLE_SELECTED ? SELECTED_BACKGROUND : -1);
        attributes[style] = COLOR_PAIR(style) | looks[style].with_colour;
    }
}

Rect draw_begin(void)
{
    erase();
    return (Rect){0, 0, COLS, LINES};
}

void draw_finish(int x, int y)
{
    if (x >= 0)
        move(y, x);
    curs_set(x >= 0);
    refresh();
}

int draw_width(const char *text)
{
    SCOPED char *escaped = display_escaped(text);
    return (int)display_width(escaped);
}

Pen pen_next_line(Rect *area)
{
    Rect line = rect_cut_top(area, 1);
    return (Pen){line.x, line.y, line.height ? line.x + line.width : line.x};
}

static void put(Pen *pen, Style style, const char *escaped, int room)
{
    int width;
    size_t length = display_fit(escaped, room, &width);
    attrset(attributes[style]);
    if (room > 0 && length)
        mvaddnstr(pen->y, pen->x, escaped, (int)length);
    pen->x += width;
}

void pen_write(Pen *pen, Style style, const char *text)
{
    SCOPED char *escaped = display_escaped(text);
    int room = pen->end - pen->x;
    bool fits = (int)display_width(escaped) <= room;
    put(pen, style, escaped, fits ? room : room - 1);
    if (!fits)
        put(pen, style, SYMBOL_MORE, pen->end - pen->x);
}

void pen_printf(Pen *pen, Style style, const char *format, ...)
{
    SCOPED Text text = {0};
    text_printf_arguments(&text, format);
    pen_write(pen, style, text_view(&text));
}

void pen_repeat(Pen *pen, Style style, int count, const char *symbol)
{
    wchar_t character[2] = {L' '};
    cchar_t cell;
    count = (int)min_i64(count, pen->end - pen->x);
    if (count <= 0)
        return;
    mbtowc(character, symbol, MB_CUR_MAX);
    attrset(A_NORMAL);
    setcchar(&cell, character, attributes[style], (short)PAIR_NUMBER(attributes[style]), NULL);
    mvhline_set(pen->y, pen->x, &cell, count);
    pen->x += count;
}

void pen_cell(Pen *pen, Style style, int width, unsigned flags, const char *text)
{
    Pen cell = {pen->x, pen->y, (int)min_i64(pen->x + width, pen->end)};
    SCOPED char *escaped = display_escaped(text);
    int spare = cell.end - cell.x - (int)display_width(escaped);
    if (flags & COLUMN_RIGHT)
        pen_repeat(&cell, style, spare, " ");
    if (flags & COLUMN_KEEPS_END && spare < 0)
        pen_printf(&cell, style, "%s%s", SYMBOL_MORE, display_skip(escaped, 1 - spare));
    else
        pen_write(&cell, style, escaped);
    pen_repeat(&cell, style, width, " ");
    pen->x = cell.x;
}

void pen_bar(Pen *pen, Style style, int width, double fraction, bool track)
{
    int end = pen->x + width;
    int halves = (int)ceil(fmin(fmax(fraction, 0), 1) * width * 2);
    pen_repeat(pen, style, halves / 2, display_symbol("━", "#"));
    pen_repeat(pen, style, halves % 2, display_symbol("╸", "|"));
    pen_repeat(pen, style == STYLE_SELECTED ? style : STYLE_MUTED, end - pen->x,
               track ? display_symbol("┄", ".") : " ");
}

void draw_paragraph(Rect *area, Style style, const char *text)
{
    SCOPED_STRINGS Strings lines = {0};
    display_wrap(text, area->width, &lines);
    for (size_t i = 0; i < lines.count && area->height; i++) {
        Pen pen = pen_next_line(area);
        bool cut = !area->height && i + 1 < lines.count;
        pen_printf(&pen, style, "%s%s", lines.items[i], cut ? SYMBOL_MORE : "");
    }
}

void draw_field(Rect *area, const char *label, Style style, const char *format, ...)
{
    SCOPED Text text = {0};
    text_printf_arguments(&text, format);
    if (text.length) {
        Rect rest = *area, labels = rect_cut_left(&rest, LABEL_WIDTH);
        Pen pen = pen_next_line(&labels);
        pen_write(&pen, STYLE_MUTED, label);
        draw_paragraph(&rest, style, text.data);
        rect_cut_top(area, area->height - rest.height);
    }
}

void draw_notice(Rect area, const char *headline, const char *advice)
{
    SCOPED_STRINGS Strings lines = {0};
    int width = (int)min_i64(area.width, 72);
    display_wrap(headline, width, &lines);
    size_t headlines = lines.count;
    if (*advice)
        display_wrap(advice, width, &lines);
    area = rect_centered(area, area.width, (int)lines.count);
    for (size_t i = 0; i < lines.count; i++) {
        Pen pen = pen_next_line(&area);
        pen.x += (area.width - draw_width(lines.items[i])) / 2;
        pen_write(&pen, i < headlines ? STYLE_STRONG : STYLE_PLAIN, lines.items[i]);
    }
}

void draw_clear(Rect area)
{
    while (area.height > 0) {
        Pen pen = pen_next_line(&area);
        pen_repeat(&pen, STYLE_PLAIN, area.width, " ");
    }
}

static void draw_frame_line(Rect *area, Style style, const char *left, const char *middle,
                            const char *right)
{
    Pen pen = pen_next_line(area);
    pen_repeat(&pen, style, 1, left);
    pen_repeat(&pen, style, area->width - 2, middle);
    pen_repeat(&pen, style, 1, right);
}

Rect draw_frame(Rect pane, const char *title, const char *note, bool focused)
{
    Style style = focused ? STYLE_ACCENT : STYLE_MUTED;
    const char *across = display_symbol("─", "-"), *down = display_symbol("│", "|");
    Rect area = pane;
    draw_frame_line(&area, style, display_symbol("╭", "+"), across, display_symbol("╮", "+"));
    while (area.height > 1)
        draw_frame_line(&area, style, down, " ", down);
    draw_frame_line(&area, style, display_symbol("╰", "+"), across, display_symbol("╯", "+"));

    Pen pen = {pane.x + 1, pane.y, pane.x + pane.width - 1};
    if (note && *note) {
        int width = (int)min_i64(draw_width(note) + 2, pane.width * 2 / 3);
        Pen right = {pen.end - width, pen.y, pen.end};
        pen.end = right.x;
        pen_printf(&right, STYLE_MUTED, " %s ", note);
    }
    pen_printf(&pen, focused ? STYLE_TITLE : STYLE_STRONG, " %s ", title);
    return rect_inside(pane);
}
