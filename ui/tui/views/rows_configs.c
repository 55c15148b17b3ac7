// The candidates of a row that has one kernel, such as a problem's: the configurations that have
// been tried, the fastest first.
#include "base/number.h"
#include "ui/text/times.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/rows.h"

#include <math.h>

enum { OTHER_COLUMNS = 110, LEAST_BAR = 12, LARGEST_BAR = 48 };

void rows_view_forget_configs(RowsView *view)
{
    vector_each (config, &view->configs) {
        free(config->values);
        free(config->reason);
    }
    vector_free(&view->configs);
}

void rows_view_list_configs(RowsView *view)
{
    const TimedRow *row = rows_view_timed(view, view->shown_row);
    const KnownTimes *known = rows_time_sources(view->view.workspace).known;
    SCOPED KnownList tried = row->kernel && row->fingerprint
                                 ? known_rank(known, &row->keys, row->kernel, row->fingerprint)
                                 : (KnownList){0};
    const KnownTime *own = timed_row_known(row, known);
    vector_sort(&tried, known_fastest_first);
    rows_view_forget_configs(view);
    double slowest_us = 0;
    vector_each (each, &tried) {
        const KnownTime *time = *each;
        vector_push(&view->configs,
                    (TriedConfig){time->index, xstrdup(time->config), xstrdup(time->reason),
                                  row_time_of(time), time == own, time->is_default});
        slowest_us = fmax(slowest_us, time->time_us + time->spread_us);
    }
    view->scale_us = tried.count ? bar_scale_us(tried.items[0]->time_us, slowest_us) : 0;
    list_set_rows(&view->view.lists[CANDIDATES_PANE], view->configs.count);
}

const TriedConfig *rows_view_config(const View *base)
{
    const RowsView *view = (const RowsView *)base;
    size_t row = list_selected(&base->lists[CANDIDATES_PANE]);
    return base->focus == CANDIDATES_PANE && row < view->configs.count ? &view->configs.items[row]
                                                                       : NULL;
}

static void fill_config(void *owner, size_t row, Cells *cells)
{
    const RowsView *view = owner;
    const TriedConfig *config = &view->configs.items[row];
    const RowTime *time = &config->time;
    SCOPED char *values = known_config_format(config->values);
    cells_add(cells, config->reason ? STYLE_BAD : STYLE_GOOD, "%s",
              config->runs     ? SYMBOL_CHOSEN
              : config->reason ? SYMBOL_NO
                               : SYMBOL_YES);
    cells_add(cells, config->runs ? STYLE_STRONG : STYLE_PLAIN, "%s",
              config->is_default ? "default" : render_index(config->index));
    if (config->reason) {
        cells_add(cells, STYLE_MUTED, "%s: %s", values, config->reason);
        cells_span(cells);
        return;
    }
    int width = view->view.lists[CANDIDATES_PANE].pane.width - OTHER_COLUMNS;
    SCOPED char *bar = render_time_bar(time->time_us, time->spread_us, view->scale_us,
                                       (int)clamp_i64(width, LEAST_BAR, LARGEST_BAR));
    cells_add(cells, STYLE_PLAIN, "%s", render_time(time->time_us));
    cells_add(cells, STYLE_MUTED, "%s", render_spread(time->time_us, time->spread_us));
    cells_add(cells, config->runs ? STYLE_GOOD : STYLE_ACCENT, "%s", bar);
    cells_add(cells, STYLE_PLAIN, "%s", values);
    cells_add(cells, STYLE_MUTED, "%s", times_origin(time));
}

static const Column columns[] = {
    {""},
    {""},
    {"", 0, COLUMN_RIGHT},
    {"", 0, COLUMN_RIGHT},
    {"", LEAST_BAR},
    {"", 30},
    {"", 0, COLUMN_OPTIONAL},
    {0},
};

const ListType tried_config_list = {columns, fill_config};
