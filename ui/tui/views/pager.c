// Text to scroll and filter, over the current view.
#include "ui/tui/views/panes.h"

#include "base/number.h"

#include <string.h>

enum { SIDEWAYS_STEP = 20 };

typedef struct {
    View view;
    char *title, *text;         // the text is cut into its lines
    size_t length;              // of the text
    VECTOR(const char *) lines; // for `width`: in the text, or among the next
    Strings wrapped;
    int width, left;
    int longest; // in bytes, which is near enough to stop at
} Pager;

// Prose is wrapped. A table's rows, which have wider gaps, stay whole and scroll sideways.
static void break_lines(Pager *pager, int width)
{
    strings_free(&pager->wrapped);
    pager->lines.count = 0;
    pager->width = width;
    pager->longest = pager->left = 0;
    for (const char *line = pager->text; line <= pager->text + pager->length;
         line += strlen(line) + 1) {
        size_t first = pager->wrapped.count;
        if ((int)strlen(line) > width && !strstr(line + strspn(line, " "), "  ")) {
            display_wrap(line, width, &pager->wrapped);
        } else {
            pager->longest = (int)max_i64(pager->longest, (int64_t)strlen(line));
            vector_push(&pager->lines, line);
        }
        while (first < pager->wrapped.count)
            vector_push(&pager->lines, pager->wrapped.items[first++]);
    }
    list_set_rows(&pager->view.lists[0], pager->lines.count);
}

static void fill_line(void *owner, size_t row, Cells *cells)
{
    const Pager *pager = owner;
    const char *line = pager->lines.items[row];
    bool heading = line[0] != ' ' && text_ends_with(line, ":");
    cells_add(cells, heading ? STYLE_TITLE : STYLE_PLAIN, "%s", display_skip(line, pager->left));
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

static bool has_more_right(View *view)
{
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

static void release(View *view)
{
    Pager *pager = (Pager *)view;
    free(pager->title);
    free(pager->text);
    vector_free(&pager->lines);
    strings_free(&pager->wrapped);
}

static const Column columns[] = {{"", 1, COLUMN_STRETCHES}, {0}};
static const ListType line_list = {columns, fill_line, .scrolls = true};

static const Placeholder placeholders[] = {
    {"more", .missing = "the lines end here", .holds = has_more_right},
    {0},
};

static const Action actions[] = {
    {"Space", "page", "Go a page down", .run = actions_page_down},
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
    pager->text = strchr(text, '\t') ? display_expand_tabs(text) : xstrdup(text);
    pager->length = strlen(pager->text);
    for (char *end = pager->text; (end = strchr(end, '\n'));)
        *end++ = '\0';
}
