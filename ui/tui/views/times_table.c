#include "ui/tui/views/times_table.h"

#include "ui/text/times.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/layers.h"

#include <math.h>
#include <string.h>

typedef enum {
    TIMES_TIME,
    TIMES_BEFORE,
    TIMES_CHANGE,
    TIMES_GAIN,
    TIMES_SHARE,
    TIMES_BAR,
    TIMES_ROOFLINE,
    TIMES_RATE,
    TIMES_COLUMN_COUNT,
    TIMES_COUNT, // of folded rows, which follows the name
} TimesColumn;

static const Column times_columns[TIMES_COLUMN_COUNT] = {
    [TIMES_TIME] = {"time", 0, COLUMN_RIGHT},
    [TIMES_BEFORE] = {"before", 0, COLUMN_RIGHT},
    [TIMES_CHANGE] = {"change", 0, COLUMN_RIGHT},
    [TIMES_GAIN] = {"to gain", 0, COLUMN_RIGHT},
    [TIMES_SHARE] = {"share", 0, COLUMN_RIGHT},
    [TIMES_BAR] = {"", 5, COLUMN_OPTIONAL},
    [TIMES_ROOFLINE] = {"roofline", 0, COLUMN_OPTIONAL},
    [TIMES_RATE] = {"rate", 0, COLUMN_RIGHT | COLUMN_OPTIONAL},
};

static TimesTable *times_of(const View *view)
{
    return &view->explorer->times;
}

// NULL until the table is arranged with that row.
static const RowGroup *group_of(const View *view, size_t row)
{
    const RowTable *table = &times_of(view)->table;
    return row < table->group_of.count ? &table->groups.items[table->group_of.items[row]] : NULL;
}

static double bar_us(const RowTable *table, const RowGroup *group)
{
    return table->sort == ROW_SORT_HEADROOM && table->total.rated_us > 0 ? group->headroom.gain_us
                                                                         : group->total_us;
}

void times_table_arrange(View *view)
{
    TimesTable *times = times_of(view);
    RowTable *table = &times->table;
    List *list = &view->lists[LAYERS_PANE];
    size_t selected = list->wanted != NO_ROW ? list->wanted : list_selected(list);
    // Until the first row has a figure to be sorted by, the selection is on the top, not on a
    // layer.
    const RowGroup *first = table->groups.count ? table->groups.items : &(RowGroup){0};
    bool stays_on_top = list->cursor == 0 && list->wanted == NO_ROW &&
                        ((table->sort == ROW_SORT_HEADROOM && first->rated_us <= 0) ||
                         (table->sort == ROW_SORT_TIME && !first->timed));
    row_table_arrange(table);
    SCOPED VECTOR(size_t) order = {0};
    times->longest_us = 0;
    vector_each (group, &table->groups) {
        vector_push(&order, group->row);
        times->longest_us = fmax(times->longest_us, bar_us(table, group));
    }
    list->measured = false;
    bool is_plain = table->sort == ROW_SORT_ROW && table->grouping == GROUP_NONE;
    if (is_plain && !list->order.count)
        return;
    list->wanted = !group_of(view, selected) ? NO_ROW
                   : stays_on_top            ? order.items[0]
                                             : group_of(view, selected)->row;
    list_set_order(list, order.items, is_plain ? 0 : order.count);
}

bool times_table_update(View *view)
{
    TimesTable *times = times_of(view);
    if (times->changes == view->context->times->changes)
        return false;
    times->changes = view->context->times->changes;
    TimeSources sources = rows_time_sources(view->workspace);
    vector_each (row, &times->table.rows)
        timed_row_update(row, &sources);
    times_table_arrange(view);
    return true;
}

void times_table_select(View *view, size_t row)
{
    list_select(&view->lists[LAYERS_PANE], group_of(view, row) ? group_of(view, row)->row : row);
}

static unsigned wanted_columns(const View *view)
{
    const RowTable *table = &times_of(view)->table;
    unsigned shown = BIT(TIMES_TIME);
    if (table->grouping != GROUP_NONE)
        shown |= BIT(TIMES_COUNT);
    if (table->total.timed)
        shown |= BIT(TIMES_SHARE) | BIT(TIMES_BAR);
    if (table->total.rated_us > 0)
        shown |= BIT(TIMES_ROOFLINE);
    if (table->total.rated_us > 0 && table->sort == ROW_SORT_HEADROOM)
        shown = (shown | BIT(TIMES_GAIN) | BIT(TIMES_RATE)) & ~BIT(TIMES_SHARE);
    if (view->context->times->baseline)
        shown = (shown | BIT(TIMES_BEFORE) | BIT(TIMES_CHANGE)) & ~BIT(TIMES_SHARE);
    return shown;
}

void times_table_set_columns(View *view, const ListType *own, uint32_t minor_columns)
{
    TimesTable *times = times_of(view);
    List *list = &view->lists[LAYERS_PANE];
    unsigned shown = wanted_columns(view);
    if (shown == times->shown && own == times->own && list->type == &times->list_type)
        return;
    bool is_crowded = shown & (BIT(TIMES_GAIN) | BIT(TIMES_CHANGE));
    Column *column = times->columns;
    for (size_t i = 0; own->columns[i].title; i++) {
        if (i == 1 && shown & BIT(TIMES_COUNT))
            *column++ = (Column){"", 0, COLUMN_RIGHT};
        if (strcmp(own->columns[i].title, "time") != 0) {
            *column = own->columns[i];
            (column++)->flags |= is_crowded && minor_columns & BIT(i) ? COLUMN_OPTIONAL : 0;
            continue;
        }
        for (TimesColumn each = 0; each < TIMES_COLUMN_COUNT; each++) {
            if (!(shown & BIT(each)))
                continue;
            *column = times_columns[each];
            if (shown & BIT(TIMES_GAIN) && (each == TIMES_ROOFLINE || each == TIMES_BAR))
                column->flags = 0;
            if (each == TIMES_SHARE && own->columns[i + 1].title)
                column->flags |= COLUMN_OPTIONAL;
            column++;
        }
    }
    *column = (Column){0};
    times->shown = shown;
    times->own = own;
    times->list_type = *own;
    times->list_type.columns = times->columns;
    list->type = &times->list_type;
    list_forget_widths(list);
}

void times_table_add_name(const View *view, size_t row, const char *name, Cells *cells)
{
    const RowGroup *group = group_of(view, row);
    cells_add(cells, STYLE_PLAIN, "%s", name);
    if (times_of(view)->shown & BIT(TIMES_COUNT))
        cells_add(cells, STYLE_ACCENT, "%s",
                  group && group->count > 1
                      ? render_briefly("%s%zu", display_symbol("×", "x"), group->count)
                      : "");
}

bool times_table_is_mixed(const View *view, size_t row)
{
    return times_of(view)->table.grouping > GROUP_EQUAL && group_of(view, row) &&
           group_of(view, row)->count > 1;
}

static void add_change(const RowGroup *group, Cells *cells)
{
    Margin margin = group->compared ? row_group_change(group) : (Margin){0};
    cells_add(cells,
              !margin.is_clear    ? STYLE_MUTED
              : margin.factor > 1 ? STYLE_GOOD
                                  : STYLE_BAD,
              "%s", group->compared ? render_change(1 / margin.factor - 1, margin.is_clear) : "");
}

static void add_cell(const TimesTable *times, const RowGroup *group, TimesColumn column,
                     Cells *cells)
{
    double time_us = group->time.time_us;
    const char *bound = group->rated_us > 0 ? bound_names.names[group->headroom.bound] : "";
    if (column == TIMES_TIME)
        cells_add(cells, STYLE_PLAIN, "%s", render_time(time_us));
    else if (column == TIMES_BEFORE)
        cells_add(cells, STYLE_MUTED, "%s",
                  render_time(group->compared ? group->compared_us : group->baseline_us));
    else if (column == TIMES_CHANGE)
        add_change(group, cells);
    else if (column == TIMES_BAR)
        cells_add_bar(cells, STYLE_ACCENT,
                      times->longest_us > 0 ? bar_us(&times->table, group) / times->longest_us : 0);
    else if (column == TIMES_SHARE && time_us > 0)
        cells_add(cells, STYLE_PLAIN, "%.1f%%",
                  100 * group->total_us / times->table.total.total_us);
    else if (column == TIMES_GAIN && *bound)
        cells_add(cells, STYLE_STRONG, "%s", render_time(group->headroom.gain_us));
    else if (column == TIMES_ROOFLINE && *bound)
        cells_add(cells, STYLE_PLAIN, "%3.0f%% %s", 100 * group->headroom.share,
                  render_bound(bound));
    else if (column == TIMES_RATE && time_us > 0)
        cells_add(cells, STYLE_MUTED, "%s",
                  render_rate(group->flops / time_us / 1e3, group->bytes / time_us / 1e3, bound));
    else
        cells_add(cells, STYLE_PLAIN, "%s", "");
}

void times_table_add_cells(const View *view, size_t row, Cells *cells)
{
    const RowGroup *group = group_of(view, row);
    for (TimesColumn column = 0; column < TIMES_COLUMN_COUNT; column++)
        if (times_of(view)->shown & BIT(column))
            add_cell(times_of(view), group ? group : &(RowGroup){0}, column, cells);
}

void times_table_append_title(const View *view, Text *title)
{
    static const char *const folds[GROUPING_COUNT] = {NULL, "equal ones folded", "folded by kernel",
                                                      "folded by kind"};
    const RowTable *table = &times_of(view)->table;
    const RowGroup *total = &table->total;
    if (total->timed)
        text_printf(title, "%s%s in all", SYMBOL_DOT, render_time(total->total_us));
    if (total->timed && total->timed < total->count)
        text_printf(title, ", %zu untimed", total->count - total->timed);
    if (total->compared) {
        Margin margin = row_group_change(total);
        text_printf(title, "%s%s on the baseline", SYMBOL_DOT,
                    render_change(1 / margin.factor - 1, margin.is_clear));
    }
    if (table->sort != ROW_SORT_ROW)
        text_printf(title, "%sby %s", SYMBOL_DOT, row_sort_names.names[table->sort]);
    if (table->grouping != GROUP_NONE)
        text_printf(title, "%s%s", SYMBOL_DOT, folds[table->grouping]);
}
