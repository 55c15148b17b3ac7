// Draws rows that aren't tunescope's own layers, the candidates for one, and its details.
#include "ui/tui/views/rows.h"

#include "ui/text/times.h"
#include "ui/tui/explorer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const TimedRow *rows_view_timed(const RowsView *view, size_t row)
{
    static const TimedRow none;
    const RowTable *table = &view->view.explorer->times.table;
    return row < table->rows.count ? &table->rows.items[row] : &none;
}

static const char *kernel_or_kind(const RowsView *view, size_t row)
{
    bool by_kind = view->view.explorer->times.table.grouping == GROUP_BY_KIND &&
                   times_table_is_mixed(&view->view, row);
    return by_kind ? rows_view_timed(view, row)->kind
                   : data_string(view->rows.items[row].layer, "kernel");
}

static void fill_row(void *owner, size_t position, Cells *cells)
{
    const RowsView *view = owner;
    const cJSON *layer = view->rows.items[position].layer;
    SCOPED char *layouts = render_openvino_layouts(layer);
    // OpenVINO adds this to most convolutions' names, and the column keeps their ends.
    const char *name = data_string(layer, "name"), *suffix = "/WithoutBiases";
    int length = (int)(strlen(name) - (text_ends_with(name, suffix) ? strlen(suffix) : 0));
    SCOPED char *short_name = xstrndup(name, (size_t)length);
    bool is_mixed = times_table_is_mixed(owner, position);
    times_table_add_name(owner, position, short_name, cells);
    cells_add(cells, STYLE_PLAIN, "%s", kernel_or_kind(view, position));
    cells_add(cells, rows_entry_style(layer), "%s", is_mixed ? "" : render_openvino_entry(layer));
    times_table_add_cells(owner, position, cells);
    cells_add(cells, STYLE_MUTED, "%s", is_mixed ? "" : layouts);
    cells_add(cells, STYLE_MUTED, "%s", is_mixed ? "" : optional_string(layer, "configuration"));
    cells_add(cells, STYLE_MUTED, "%s %s", name, optional_string(layer, "type"));
}

// A row with one kernel has no priorities to choose by.
static const char *source_of(const cJSON *layer)
{
    const char *source = optional_string(layer, "source");
    return optional_bool(layer, "stale")     ? "stale"
           : strcmp(source, "priority") == 0 ? "default"
                                             : source;
}

static void fill_timed_row(void *owner, size_t position, Cells *cells)
{
    const RowsView *view = owner;
    const cJSON *layer = view->rows.items[position].layer;
    times_table_add_name(owner, position, data_string(layer, "name"), cells);
    cells_add(cells, STYLE_MUTED, "%s",
              optional_get(layer, "type") ? optional_string(layer, "type") : source_of(layer));
    cells_add(cells, STYLE_PLAIN, "%s", kernel_or_kind(view, position));
    times_table_add_cells(owner, position, cells);
    if (*optional_string(layer, "configuration"))
        cells_add(cells, STYLE_MUTED, "%s", optional_string(layer, "configuration"));
}

// Of its configuration if it has one, else the kernel's best; or NULL.
static const KnownTime *known_for(const RowsView *view, const RowCandidate *row)
{
    const TimedRow *timed = rows_view_timed(view, view->shown_row);
    const KnownTimes *known = rows_time_sources(view->view.workspace).known;
    const char *kernel = data_string(row->candidate, "kernel");
    if (!timed->keys.count || !data_bool(row->candidate, "usable"))
        return NULL;
    return row->config ? known_find(known, timed->keys.items[0], kernel, timed->fingerprint, NULL,
                                    data_integer(row->config, "index"))
                       : timed_row_best(timed, known, kernel);
}

static double candidates_scale_us(const RowsView *view)
{
    double fastest_us = INFINITY, slowest_us = 0;
    vector_each (row, &view->candidates) {
        RowTime time = row_time_of(known_for(view, row));
        fastest_us = time.time_us > 0 ? fmin(fastest_us, time.time_us) : fastest_us;
        slowest_us = fmax(slowest_us, time.time_us + time.spread_us);
    }
    return bar_scale_us(fastest_us, slowest_us);
}

static void add_known_time(const RowsView *view, const RowCandidate *row, Cells *cells)
{
    enum { BAR_WIDTH = 12 };
    const KnownTime *known = known_for(view, row);
    SCOPED char *bar =
        known && known->time_us > 0
            ? render_time_bar(known->time_us, known->spread_us, view->scale_us, BAR_WIDTH)
            : NULL;
    cells_add(cells, bar ? STYLE_PLAIN : STYLE_BAD, "%s",
              bar     ? render_time(known->time_us)
              : known ? trial_status_names.names[known->status]
                      : "");
    cells_add(cells, STYLE_ACCENT, "%s", bar ? bar : "");
}

static void fill_candidate(void *owner, size_t position, Cells *cells)
{
    const RowsView *view = owner;
    const RowCandidate *row = &view->candidates.items[position];
    const cJSON *layer = view->rows.items[view->shown_row].layer;
    const char *kernel = data_string(row->candidate, "kernel");
    const char *config = optional_string(row->config, "configuration");
    bool usable = data_bool(row->candidate, "usable");
    bool runs = strcmp(kernel, data_string(layer, "kernel")) == 0 &&
                (!row->config || strcmp(config, optional_string(layer, "configuration")) == 0);
    cells_add(cells, usable ? STYLE_GOOD : STYLE_MUTED, "%s",
              runs     ? SYMBOL_CHOSEN
              : usable ? SYMBOL_YES
                       : SYMBOL_NO);
    cells_add(cells, runs ? STYLE_STRONG : usable ? STYLE_PLAIN : STYLE_MUTED, "%s", kernel);
    if (row->config)
        cells_add(cells, STYLE_PLAIN, "%" PRId64, data_integer(row->config, "index"));
    else
        cells_add(cells, STYLE_PLAIN, "%s", "");
    add_known_time(view, row, cells);
    cells_add(cells, STYLE_MUTED, "%s",
              usable ? config : optional_string(row->candidate, "reason"));
}

static char *list_title(const RowsView *view)
{
    const char *origin = view->view.context->layers_origin;
    Text title = {0};
    text_append(&title, origin ? basename(origin) : "Layers");
    if (!view->is_current)
        text_printf(&title, "%sout of date", SYMBOL_DOT);
    if (optional_bool(view->listing, "simulated"))
        text_printf(&title, "%ssimulated", SYMBOL_DOT);
    times_table_append_title(&view->view, &title);
    return text_take(&title);
}

static void draw_no_rows(const RowsView *view, Rect area)
{
    area = draw_frame(area, "Layers", NULL, true);
    if (!view->problem || explorer_is_starting(view->view.explorer)) {
        draw_notice(area, "Loading", "Ctrl-c cancels.");
        return;
    }
    SCOPED char *advice = xasprintf("%s\n\n%s", view->problem,
                                    view->problem_is_device
                                        ? "Press 1 to choose a device or a profile, r to try again."
                                        : "Press o to open a file, r to try again.");
    draw_notice(area, "There are no layers to show", advice);
}

static void draw(View *base, Rect area)
{
    RowsView *view = (RowsView *)base;
    if (!view->listing) {
        draw_no_rows(view, area);
        return;
    }
    SCOPED char *title = list_title(view);
    // Without candidates, the rows have their room.
    if (!rows_view_has_candidates(view)) {
        DetailPanes panes = geometry_details(area, area.height > 30 ? 8 : 5);
        base->focus = LAYERS_PANE;
        view_draw_list(base, LAYERS_PANE, panes.list, title, "");
        rows_view_draw_details(view, panes.details);
        return;
    }
    LayersPanes panes = layers_view_panes(base, area);
    view_draw_list(base, LAYERS_PANE, panes.layers, title, "");
    if (!view->has_entries) {
        view_draw_list(base, CANDIDATES_PANE, panes.candidates, "Configurations tried",
                       "None yet on this device: b times the row, and t tunes it.");
        rows_view_draw_details(view, panes.reasons);
        return;
    }
    view->scale_us = candidates_scale_us(view);
    SCOPED char *problem =
        view->explain_problem ? xasprintf("Press r to try again: %s", view->explain_problem) : NULL;
    view_draw_list(base, CANDIDATES_PANE, panes.candidates, "Candidates",
                   !rows_view_explains(base) ? "An entry can't change this layer's kernel."
                   : problem                 ? problem
                                             : "Asking which kernels accept the layer");
    rows_view_draw_details(view, panes.reasons);
}

static void release(View *base)
{
    rows_view_clear(base);
    vector_free(&((RowsView *)base)->rows);
    vector_free(&((RowsView *)base)->candidates);
}

static const Column row_columns[] = {
    {"name", 22, COLUMN_KEEPS_END},
    {"kernel", 20, COLUMN_KEEPS_END},
    {"entry"},
    {"time"},
    {"layout", 13, COLUMN_KEEPS_END},
    {"configuration", 24, COLUMN_OPTIONAL | COLUMN_STRETCHES},
    {0},
};

static const Column candidate_columns[] = {
    {" "},
    {"kernel", 24, COLUMN_KEEPS_END},
    {"index", 0, COLUMN_RIGHT},
    {"", 0, COLUMN_RIGHT},
    {"", 0, COLUMN_OPTIONAL},
    {"configuration, or why not", 30, COLUMN_STRETCHES},
    {0},
};

static const Column timed_row_columns[] = {
    {"name", 22, COLUMN_KEEPS_END}, {"type", 11}, {"kernel", 20, COLUMN_KEEPS_END}, {"time"}, {0},
};

static const Column tunable_row_columns[] = {
    {"name", 16, COLUMN_KEEPS_END},
    {"source"},
    {"kernel", 14, COLUMN_KEEPS_END},
    {"time"},
    {"configuration", 20, COLUMN_OPTIONAL | COLUMN_STRETCHES},
    {0},
};

static const ListType row_list = {row_columns, fill_row};
static const ListType timed_row_list = {timed_row_columns, fill_timed_row};
static const ListType tunable_row_list = {tunable_row_columns, fill_timed_row};
static const ListType row_candidate_list = {candidate_columns, fill_candidate};

bool rows_view_has_candidates(const RowsView *view)
{
    return view->has_entries || rows_view_timed(view, 0)->keys.count;
}

void rows_view_set_columns(View *view)
{
    view->lists[CANDIDATES_PANE].type =
        ((RowsView *)view)->has_entries ? &row_candidate_list : &tried_config_list;
    // The entry, the layout and the type give way.
    if (((RowsView *)view)->has_entries)
        times_table_set_columns(view, &row_list, BIT(2) | BIT(4));
    else if (rows_view_has_candidates((RowsView *)view))
        times_table_set_columns(view, &tunable_row_list, BIT(1));
    else
        times_table_set_columns(view, &timed_row_list, BIT(1));
}

const ViewType rows_view = {
    .name = "Layers",
    .size = sizeof(RowsView),
    .lists = {&row_list, &row_candidate_list},
    .actions = rows_actions,
    .placeholders = rows_placeholders,
    .draw = draw,
    .update = rows_view_update,
    .on_result = rows_view_on_result,
    .restart = rows_view_clear,
    .release = release,
};
