#include "ui/tui/widgets/list.h"

#include "base/clock.h"
#include "base/number.h"

#include <string.h>

#define WORK_SECONDS 0.004

// Widths are measured on this many rows beyond those in sight.
enum { MEASURED_ROWS = 100, BAR_WIDTH = 10 };

void cells_add(Cells *cells, Style style, const char *format, ...)
{
    cells_add_bar(cells, style, -1);
    text_printf_arguments(&cells->items[cells->count - 1].text, format);
}

void cells_add_bar(Cells *cells, Style style, double fraction)
{
    text_clear(&cells->items[cells->count].text);
    cells->items[cells->count].style = style;
    cells->items[cells->count++].bar = fraction;
}

void cells_span(Cells *cells)
{
    cells->spanning = cells->count;
}

static void cells_free(Cells *cells)
{
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        text_free(&cells->items[i].text);
}

static void fill_cells(const List *list, size_t row, Cells *cells)
{
    cells->count = cells->spanning = 0;
    list->type->fill(list->owner, row, cells);
}

void list_free(List *list)
{
    vector_free(&list->order);
    vector_free(&list->shown);
    text_free(&list->filter);
}

static bool matches_filter(const List *list, size_t row, Cells *cells)
{
    fill_cells(list, row, cells);
    SCOPED char *words = xstrdup(text_view(&list->filter));
    bool found = true;
    for (char *rest = words, *word; found && (word = strsep(&rest, " "));) {
        found = false;
        for (size_t i = 0; i < cells->count && !found; i++)
            found = strcasestr(text_view(&cells->items[i].text), word) != NULL;
    }
    return found;
}

static size_t listed_rows(const List *list)
{
    return list->order.count ? list->order.count : list->rows;
}

bool list_work(List *list)
{
    bool filtered = list->filter.length && !list->type->own_filter;
    bool slow = filtered || list->type->keep;
    double deadline = clock_now() + WORK_SECONDS;
    SCOPED_WITH(cells_free) Cells cells = {0};
    while (list->examined < listed_rows(list) && !(slow && clock_now() > deadline)) {
        size_t row = list->order.count ? list->order.items[list->examined] : list->examined;
        list->examined++;
        if ((list->type->keep && !list->type->keep(list->owner, row)) ||
            (filtered && !matches_filter(list, row, &cells)))
            continue;
        if (list->order.count ? row == list->wanted : list->wanted != NO_ROW)
            list->cursor = list->shown.count;
        if (list->order.count ? row == list->wanted : row >= list->wanted)
            list->wanted = NO_ROW;
        vector_push(&list->shown, row);
    }
    if (list->order.count && list->examined == list->order.count)
        list->wanted = NO_ROW;
    return list->examined < listed_rows(list);
}

static void examine_again(List *list, size_t rows, size_t wanted)
{
    list->order.count = rows == list->rows ? list->order.count : 0;
    list->rows = rows;
    list->wanted = wanted;
    list->examined = list->shown.count = list->cursor = 0;
    list_work(list);
}

void list_set_rows(List *list, size_t rows)
{
    examine_again(list, rows, list->wanted != NO_ROW ? list->wanted : list_selected(list));
}

void list_set_order(List *list, const size_t *order, size_t count)
{
    list->order.count = 0;
    for (size_t i = 0; i < count; i++)
        vector_push(&list->order, order[i]);
    list_set_rows(list, list->rows);
}

void list_forget_widths(List *list)
{
    memset(list->widths, 0, sizeof list->widths);
    list->measured = false;
}

void list_restart(List *list, size_t rows)
{
    list_forget_widths(list);
    list->top = list->order.count = 0;
    examine_again(list, rows, NO_ROW);
}

void list_set_filter(List *list, const char *filter)
{
    if (strcmp(filter, text_view(&list->filter)) == 0)
        return;
    text_clear(&list->filter);
    text_append(&list->filter, filter);
    list->top = 0;
    // Clearing a filter leaves what it found selected.
    examine_again(list, list->rows, *filter ? NO_ROW : list_selected(list));
}

size_t list_selected(const List *list)
{
    return list->cursor < list->shown.count ? list->shown.items[list->cursor] : NO_ROW;
}

void list_select(List *list, size_t row)
{
    examine_again(list, list->rows, row);
    if (list_selected(list) == row || list->type->own_filter)
        return;
    text_clear(&list->filter);
    examine_again(list, list->rows, row);
}

static size_t clamp_position(int64_t position, int64_t most)
{
    return (size_t)max_i64(0, min_i64(position, most));
}

void list_move(List *list, long steps)
{
    int64_t reach = list->type->scrolls ? max_i64(list->area.height, 1) : 1;
    list->cursor =
        clamp_position((int64_t)list->cursor + steps, (int64_t)list->shown.count - reach);
    list->wanted = NO_ROW;
}

bool list_click(List *list, int y)
{
    size_t position = list->top + (size_t)(y - list->area.y);
    if (list->type->scrolls || !rect_contains(list->area, list->area.x, y) ||
        position >= list->shown.count)
        return false;
    long steps = (long)position - (long)list->cursor;
    list_move(list, steps);
    return steps == 0;
}

static void scroll_to_cursor(List *list)
{
    int64_t height = max_i64(list->area.height, 1), cursor = (int64_t)list->cursor;
    int64_t top = min_i64(max_i64((int64_t)list->top, cursor - height + 1), cursor);
    list->top =
        clamp_position(list->type->scrolls ? cursor : top, (int64_t)list->shown.count - height);
}

// A column that no row reaches is left out.
static void measure_columns(List *list, size_t count, Cells *cells)
{
    size_t ahead = list->measured ? 0 : MEASURED_ROWS;
    list->measured = true;
    size_t end = list->top + (size_t)list->area.height + ahead;
    for (size_t position = list->top; position < end && position < list->shown.count; position++) {
        fill_cells(list, list->shown.items[position], cells);
        for (size_t i = 0; i < cells->count && i < count && i + 1 != cells->spanning; i++) {
            const char *text = text_view(&cells->items[i].text);
            int width = cells->items[i].bar >= 0 ? BAR_WIDTH : draw_width(text);
            width = (int)max_i64(width, draw_width(list->type->columns[i].title));
            list->widths[i] = (int)max_i64(list->widths[i], width);
        }
    }
}

int list_wanted_width(List *list)
{
    SCOPED_WITH(cells_free) Cells cells = {0};
    size_t count = 0;
    while (list->type->columns[count].title)
        count++;
    if (list->shown.count)
        measure_columns(list, count, &cells);
    int width = -rect_inside((Rect){0}).width - COLUMN_GAP;
    for (size_t i = 0; i < count; i++)
        width += list->widths[i] ? list->widths[i] + COLUMN_GAP : 0;
    return width;
}

static void draw_row(const List *list, Pen pen, const int *widths, const Cells *cells, bool lit)
{
    for (size_t i = 0; i < cells->count; i++) {
        Style style = lit ? STYLE_SELECTED : cells->items[i].style;
        if (i + 1 == cells->spanning) {
            const char *last = i + 1 < cells->count ? text_view(&cells->items[i + 1].text) : "";
            pen_cell(&pen, style, pen.end - pen.x - draw_width(last) - (*last != '\0'), 0,
                     text_view(&cells->items[i].text));
            pen_printf(&pen, style, "%s%s", *last ? " " : "", last);
            break;
        }
        if (!widths[i])
            continue;
        if (cells->items[i].bar >= 0)
            pen_bar(&pen, style, widths[i], cells->items[i].bar, false);
        else
            pen_cell(&pen, style, widths[i], list->type->columns[i].flags,
                     text_view(&cells->items[i].text));
        pen_repeat(&pen, style, COLUMN_GAP, " ");
    }
    pen_repeat(&pen, lit ? STYLE_SELECTED : STYLE_PLAIN, pen.end - pen.x, " ");
}

static void draw_rows(List *list, Rect area, bool focused)
{
    SCOPED_WITH(cells_free) Cells cells = {0};
    size_t count = 0;
    bool titled = false;
    for (; list->type->columns[count].title; count++)
        titled |= *list->type->columns[count].title != '\0';
    // A small pane has better use for the line.
    Rect titles = rect_cut_top(&area, titled && area.height > 3);
    list->area = area;
    scroll_to_cursor(list);
    measure_columns(list, count, &cells);
    int widths[MAX_COLUMNS];
    memcpy(widths, list->widths, sizeof widths);
    geometry_columns(list->type->columns, count, area.width, widths);

    for (cells.count = cells.spanning = 0; cells.count < count;)
        cells_add(&cells, STYLE_MUTED, "%s", list->type->columns[cells.count].title);
    draw_row(list, pen_next_line(&titles), widths, &cells, false);
    for (size_t position = list->top; area.height && position < list->shown.count; position++) {
        bool selected = position == list->cursor && !list->type->scrolls;
        Pen pen = pen_next_line(&area), margin = {pen.x - 1, pen.y, pen.x};
        if (selected)
            pen_write(&margin, focused ? STYLE_SELECTED : STYLE_TITLE, display_symbol("▸", ">"));
        fill_cells(list, list->shown.items[position], &cells);
        draw_row(list, pen, widths, &cells, selected && focused);
    }
}

static void draw_position(const List *list)
{
    SCOPED char *position =
        list->type->scrolls ? xasprintf(" %zu-%zu of %zu ", list->top + 1,
                                        list->top + (size_t)list->area.height, list->shown.count)
                            : xasprintf(" %zu of %zu%s ", list->cursor + 1, list->shown.count,
                                        list->examined < listed_rows(list) ? " so far" : "");
    int end = list->pane.x + list->pane.width - 2;
    Pen pen = {end - draw_width(position), list->pane.y + list->pane.height - 1, end};
    pen_write(&pen, STYLE_MUTED, position);
}

void list_draw(List *list, Rect pane, const char *title, bool focused, const char *advice)
{
    SCOPED char *filter = list->filter.length ? xasprintf("/%s", list->filter.data) : NULL;
    Rect inside = draw_frame(pane, title, filter, focused);
    list->pane = pane;
    list->area = (Rect){0};
    if (list->shown.count)
        draw_rows(list, inside, focused);
    else if (list->examined < listed_rows(list))
        draw_notice(inside, "Searching", "");
    else if (filter)
        draw_notice(inside, "Nothing matches the filter",
                    "Press / to change it or Esc to clear it.");
    else
        draw_paragraph(&inside, STYLE_MUTED, advice);
    if (list->shown.count > (size_t)list->area.height)
        draw_position(list);
}
