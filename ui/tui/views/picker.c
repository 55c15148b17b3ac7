#include "ui/tui/views/picker.h"

#include "base/number.h"
#include "ui/text/data.h"

#include <string.h>

enum { LEAST_PICKER_WIDTH = 80, DETAIL_LINES = 3 };

typedef struct {
    const char *mark;
    Strings cells;
    char *command, *details;
    const PickerType *opens;
} PickRow;

struct Picker {
    View view;
    const PickerType *type;
    ListType list_type;
    Text title, notes; // the notes of the result, or its error
    VECTOR(PickRow) rows;
    size_t current; // the row to start on
    bool has_details;
};

void picker_add(Picker *picker, PickItem item)
{
    PickRow row = {
        item.mark ? item.mark : "", {0}, xstrdup(item.command), xstrdup(item.details), item.opens};
    for (size_t i = 0; i < PICK_COLUMNS && item.cells[i]; i++)
        strings_add(&row.cells, item.cells[i]);
    if (item.is_current)
        picker->current = picker->rows.count;
    picker->has_details |= item.details != NULL;
    vector_push(&picker->rows, row);
}

void picker_set_title(Picker *picker, const char *format, ...)
{
    text_clear(&picker->title);
    text_printf_arguments(&picker->title, format);
}

static const PickRow *selected_row(View *view)
{
    size_t row = list_selected(&view->lists[0]);
    return row == NO_ROW ? NULL : &((Picker *)view)->rows.items[row];
}

static void fill_row(void *owner, size_t position, Cells *cells)
{
    const PickRow *row = &((Picker *)owner)->rows.items[position];
    cells_add(cells, row->command ? STYLE_GOOD : STYLE_MUTED, "%s", row->mark);
    vector_each (cell, &row->cells)
        cells_add(cells, row->command ? STYLE_PLAIN : STYLE_MUTED, "%s", *cell);
}

static bool update(View *view)
{
    const Picker *picker = (Picker *)view;
    if (view->lists[0].rows != picker->rows.count) {
        list_restart(&view->lists[0], picker->rows.count);
        list_select(&view->lists[0], picker->current);
        // The pane is as wide as its widest row, wherever it scrolls.
        vector_each (row, &picker->rows)
            for (size_t i = 0; i < row->cells.count; i++)
                view->lists[0].widths[i + 1] =
                    (int)max_i64(view->lists[0].widths[i + 1], draw_width(row->cells.items[i]));
    }
    // A command that was dropped before it ran gives no result.
    view->waits &= view->explorer->lines.count > 0;
    return false;
}

static void draw(View *view, Rect area)
{
    const Picker *picker = (Picker *)view;
    if (explorer_top(view->explorer)->type == view->type && explorer_top(view->explorer) != view)
        return;
    int details =
        picker->rows.count && (picker->has_details || picker->notes.length) ? DETAIL_LINES + 2 : 0;
    int width =
        (int)max_i64(list_wanted_width(&view->lists[0]), draw_width(picker->title.data) + 8);
    area = rect_centered(area, (int)max_i64(width, LEAST_PICKER_WIDTH),
                         (int)max_i64((int64_t)picker->rows.count, 4) + 3 + details);
    Rect below = rect_cut_bottom(&area, details);
    view_draw_list(view, 0, area, picker->title.data,
                   view->waits            ? "Asking; Ctrl-c cancels."
                   : picker->notes.length ? picker->notes.data
                                          : picker->type->empty);
    if (!details)
        return;
    const PickRow *row = selected_row(view);
    Rect inside = draw_frame(below, "Details", NULL, false);
    draw_paragraph(&inside, STYLE_PLAIN, row && row->details ? row->details : "");
    draw_paragraph(&inside, STYLE_WARNING, text_view(&picker->notes));
}

static bool on_result(View *view, const Result *result)
{
    Picker *picker = (Picker *)view;
    if (!view->waits || result->job ||
        (result->command && strcmp(result->command->name, picker->type->command) != 0))
        return false;
    view->waits = false;
    if (!result->data) {
        text_append(&picker->notes, result->error.message);
        return true;
    }
    picker->type->fill(picker, result->data);
    json_each (note, picker->rows.count ? optional_get(result->data, "notes") : NULL) {
        text_separate(&picker->notes, "\n");
        text_append(&picker->notes, note->valuestring);
    }
    explorer_say(view->explorer, STYLE_PLAIN,
                 picker->rows.count ? "Enter picks" : "nothing to pick");
    return true;
}

static void pick(View *view)
{
    Explorer *explorer = view->explorer;
    const ViewType *pickers = view->type;
    const PickRow *row = selected_row(view);
    SCOPED char *line = xstrdup(row->command);
    if (row->opens) {
        picker_open(explorer, row->opens, row->cells.items[0], line);
        return;
    }
    while (explorer_top(explorer)->type == pickers)
        explorer_close_overlay(explorer);
    runner_run(explorer, ORIGIN_KEY, "%s", line);
}

static void release(View *view)
{
    Picker *picker = (Picker *)view;
    vector_each (row, &picker->rows) {
        strings_free(&row->cells);
        free(row->command);
        free(row->details);
    }
    vector_free(&picker->rows);
    text_free(&picker->title);
    text_free(&picker->notes);
}

static bool append_command(View *view, Text *text)
{
    const PickRow *row = selected_row(view);
    if (row && row->command)
        text_append(text, row->command);
    return row && row->command;
}

static const Placeholder placeholders[] = {
    {"command", append_command, "this row can't be picked"},
    {0},
};

static const Action actions[] = {
    {"Enter", "pick", "Pick the row", "{command}", .run = pick},
    {0},
};

static const ListType pick_list = {.fill = fill_row};

static const ViewType picker_view = {
    .name = "Picking",
    .size = sizeof(Picker),
    .lists = {&pick_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .on_result = on_result,
    .release = release,
};

Picker *picker_open(Explorer *explorer, const PickerType *type, const char *title, const char *line)
{
    // It goes over another picker, and doesn't replace it.
    Picker *picker = (Picker *)view_new(&picker_view, explorer);
    vector_push(&explorer->overlays, &picker->view);
    picker->type = type;
    picker->list_type = (ListType){type->columns, fill_row};
    picker->view.lists[0].type = &picker->list_type;
    picker_set_title(picker, "%s", title);
    picker->view.waits = line != NULL;
    if (line)
        runner_run(explorer, ORIGIN_KEY, "%s", line);
    return picker;
}
