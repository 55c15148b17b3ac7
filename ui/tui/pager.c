#include "ui/tui/pager.h"

#include "base/number.h"

#include <string.h>

enum { TAB_STOP = 4, SIDEWAYS_STEP = 20 };

typedef struct {
    View view;
    char *title, *text;
    Strings lines; // for `width`
    int width, left;
    int longest; // in bytes, which is near enough to stop at
} Pager;

static char *expand_tabs(const char *line)
{
    Text text = {0};
    for (const char *tab; (tab = strchr(line, '\t')); line = tab + 1) {
        text_append_bytes(&text, line, (size_t)(tab - line));
        text_printf(&text, "%*s", (int)(TAB_STOP - text.length % TAB_STOP), "");
    }
    text_append(&text, line);
    return text_take(&text);
}

// Prose is wrapped. A table's rows, which have wider gaps, stay whole and scroll sideways.
static void break_lines(Pager *pager, int width)
{
    strings_free(&pager->lines);
    pager->width = width;
    pager->longest = pager->left = 0;
    char *copy = xstrdup(pager->text);
    for (char *rest = copy, *raw; (raw = strsep(&rest, "\n"));) {
        char *line = expand_tabs(raw);
        if ((int)strlen(line) > width && !strstr(line + strspn(line, " "), "  ")) {
            draw_wrap(line, width, &pager->lines);
            free(line);
        } else {
            pager->longest = (int)max_i64(pager->longest, (int64_t)strlen(line));
            vector_push(&pager->lines, line);
        }
    }
    free(copy);
    list_set_rows(&pager->view.lists[0], pager->lines.count);
}

static void fill_line(void *owner, size_t row, Cells *cells)
{
    const Pager *pager = owner;
    const char *line = pager->lines.items[row];
    bool heading = line[0] != ' ' && text_ends_with(line, ":");
    cells_add(cells, heading ? STYLE_TITLE : STYLE_PLAIN, "%s", draw_skip(line, pager->left));
}

static void draw(View *view, Rect area)
{
    Pager *pager = (Pager *)view;
    if (pager->width != rect_inside(area).width)
        break_lines(pager, rect_inside(area).width);
    // Short text leaves the view behind it in sight.
    int64_t height = max_i64((int64_t)pager->lines.count + 2, 5);
    view_draw_list(view, 0, rect_cut_bottom(&area, (int)min_i64(height, area.height)), pager->title,
                   "");
}

static bool has_more_right(View *view, Text *text)
{
    (void)text;
    const Pager *pager = (Pager *)view;
    return pager->left + pager->width < pager->longest;
}

static void scroll_right(View *view)
{
    ((Pager *)view)->left += SIDEWAYS_STEP;
}

static void scroll_left(View *view)
{
    Pager *pager = (Pager *)view;
    pager->left = (int)max_i64(0, pager->left - SIDEWAYS_STEP);
}

static void page_down(View *view)
{
    list_move(&view->lists[0], view->lists[0].area.height);
}

static void release(View *view)
{
    Pager *pager = (Pager *)view;
    free(pager->title);
    free(pager->text);
    strings_free(&pager->lines);
}

static const Column columns[] = {{"", 1, COLUMN_STRETCHES}, {0}};
static const ListType line_list = {columns, fill_line, .scrolls = true};

static const Placeholder placeholders[] = {
    {"more", has_more_right, "the lines end here"},
    {0},
};

static const Action actions[] = {
    {"Space", "page", "Go a page down", .run = page_down},
    {"Right l", "scroll sideways", "Scroll long lines right", "{more}", .run = scroll_right},
    {"Left h", NULL, "Scroll them back", .run = scroll_left},
    {0},
};

static const ViewType pager_view = {
    .name = "Text",
    .size = sizeof(Pager),
    .lists = {&line_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .release = release,
};

void pager_open(Explorer *explorer, const char *title, const char *text)
{
    Pager *pager = (Pager *)explorer_open_overlay(explorer, &pager_view);
    pager->title = xstrdup(title);
    pager->text = xstrdup(text);
}
