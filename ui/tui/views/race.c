// The result of a race: each layer's candidates as bars with their spread, the fastest first.
#include "base/number.h"
#include "ui/text/times.h"
#include "ui/tui/views/panes.h"

#include <string.h>

enum { RACE_CANDIDATES, RACE_LAYERS };
// What the columns beside the bars usually take.
enum { OTHER_COLUMNS = 66, LEAST_BAR = 14, LARGEST_BAR = 80, DETAIL_LINES = 2 };

typedef struct {
    View view;
    cJSON *data;
    VECTOR(const cJSON *) layers;
    const cJSON *layer; // whose candidates are listed, or NULL
    int bar_width;
} RaceView;

static const cJSON *candidate_at(const RaceView *view, size_t row)
{
    return row == NO_ROW ? NULL : cJSON_GetArrayItem(data_get(view->layer, "candidates"), (int)row);
}

static const cJSON *selected_candidate(const View *view)
{
    return candidate_at((const RaceView *)view, list_selected(&view->lists[RACE_CANDIDATES]));
}

static void fill_candidate(void *owner, size_t row, Cells *cells)
{
    const RaceView *view = owner;
    const cJSON *candidate = candidate_at(view, row);
    bool chosen = data_bool(candidate, "chosen");
    double time_us = data_number(candidate, "time_us");
    cells_add(cells, time_us > 0 ? STYLE_GOOD : STYLE_BAD, "%s",
              chosen        ? SYMBOL_CHOSEN
              : time_us > 0 ? " "
                            : SYMBOL_NO);
    cells_add(cells, chosen ? STYLE_STRONG : STYLE_PLAIN, "%s", data_string(candidate, "kernel"));
    if (time_us <= 0) {
        cells_add(cells, STYLE_BAD, "%s", data_string(candidate, "reason"));
        cells_span(cells);
        return;
    }
    double spread_us = data_number(candidate, "spread_us");
    bool leads = !data_bool(candidate, "clearly_slower");
    SCOPED char *bar = render_time_bar(
        time_us, spread_us, race_scale_us(data_get(view->layer, "candidates")), view->bar_width);
    SCOPED char *configuration = race_configuration(candidate);
    cells_add(cells, STYLE_PLAIN, "%s", render_time(time_us));
    cells_add(cells, STYLE_MUTED, "%s", render_spread(time_us, spread_us));
    cells_add(cells, leads ? STYLE_GOOD : STYLE_ACCENT, "%s", bar);
    cells_add(cells, leads ? STYLE_GOOD : STYLE_PLAIN, "%s%s", leads && row ? "~" : "",
              render_factor(data_number(candidate, "factor")));
    cells_add(cells, STYLE_MUTED, "%s", configuration);
    cells_add(cells, STYLE_MUTED, "%s", render_rate(data_number(candidate, "gflops"), 0, ""));
    cells_add(cells, STYLE_MUTED, "%s", data_string(candidate, "configuration"));
}

static void fill_layer(void *owner, size_t row, Cells *cells)
{
    const cJSON *layer = ((const RaceView *)owner)->layers.items[row];
    const cJSON *first = data_get(layer, "candidates")->child;
    bool loses = false;
    json_each (candidate, data_get(layer, "candidates"))
        loses |= data_bool(candidate, "chosen") &&
                 (data_number(candidate, "time_us") <= 0 || data_bool(candidate, "clearly_slower"));
    SCOPED char *outcome = race_outcome(layer);
    cells_add(cells, STYLE_PLAIN, "%s", data_string(layer, "name"));
    cells_add(cells, STYLE_PLAIN, "%s", render_time(optional_number(first, "time_us")));
    cells_add(cells, loses ? STYLE_WARNING : STYLE_MUTED, "%s", outcome);
}

static bool update(View *base)
{
    RaceView *view = (RaceView *)base;
    size_t row = list_selected(&base->lists[RACE_LAYERS]);
    const cJSON *layer = row == NO_ROW ? NULL : view->layers.items[row];
    if (layer != view->layer) {
        view->layer = layer;
        list_restart(&base->lists[RACE_CANDIDATES],
                     (size_t)cJSON_GetArraySize(optional_get(layer, "candidates")));
    }
    return false;
}

static void draw_details(const cJSON *candidate, Rect pane)
{
    Rect area =
        draw_frame(pane, candidate ? data_string(candidate, "kernel") : "Details", NULL, false);
    draw_field(&area, "failed", STYLE_BAD, "%s", optional_string(candidate, "reason"));
    draw_field(&area, "tunables", STYLE_PLAIN, "%s", optional_string(candidate, "configuration"));
    draw_field(&area, "layer", STYLE_PLAIN, "%s", optional_string(candidate, "layer"));
}

// One layer's race leaves the layers behind it in sight, as far as it can.
static void draw(View *base, Rect area)
{
    RaceView *view = (RaceView *)base;
    List *candidates = &base->lists[RACE_CANDIDATES];
    int bar_width =
        (int)clamp_i64(area.width - OTHER_COLUMNS - area.width * 2 / 5, LEAST_BAR, LARGEST_BAR);
    if (bar_width != view->bar_width)
        list_forget_widths(candidates);
    view->bar_width = bar_width;
    bool many = view->layers.count > 1;
    Rect details = rect_cut_bottom(&area, DETAIL_LINES + 2);
    Rect layers = base->explorer->views[base->explorer->current]->lists[0].pane;
    int64_t below_layers = area.y + area.height - (layers.y + layers.height);
    Rect bars =
        rect_cut_bottom(&area, many ? area.height * 55 / 100
                                    : (int)max_i64((int64_t)candidates->rows + 3, below_layers));
    if (many)
        view_draw_list(base, RACE_LAYERS, area, "Race", "");
    SCOPED char *title = xasprintf("Race for %s%s%s", optional_string(view->layer, "name"),
                                   SYMBOL_DOT, optional_string(view->layer, "summary"));
    view_draw_list(base, RACE_CANDIDATES, bars, title, optional_string(view->layer, "problem"));
    draw_details(selected_candidate(base), details);
}

static void release(View *view)
{
    cJSON_Delete(((RaceView *)view)->data);
    vector_free(&((RaceView *)view)->layers);
}

static bool append_layer(View *view, Text *text)
{
    const cJSON *layer = ((RaceView *)view)->layer;
    return layer && append_word(text, data_string(layer, "name"));
}

static bool append_kernel(View *view, Text *text)
{
    const cJSON *candidate = selected_candidate(view);
    return candidate && append_word(text, data_string(candidate, "kernel"));
}

static bool has_log(View *view)
{
    return optional_get(selected_candidate(view), "reason");
}

static void open_log(View *view)
{
    const cJSON *candidate = selected_candidate(view);
    SCOPED char *text =
        xasprintf("%s\n\n%s", data_string(candidate, "reason"), data_string(candidate, "log"));
    pager_open(view->explorer, data_string(candidate, "kernel"), text);
}

static void go_to_layer(View *view)
{
    jump_to_layer(view->explorer, data_string(((RaceView *)view)->layer, "name"));
}

static const Placeholder placeholders[] = {
    {"layer", append_layer, "no layer is selected"},
    {"kernel", append_kernel, "no candidate is selected"},
    {"failed", .missing = "it has passed", .holds = has_log},
    {0},
};

static const Action actions[] = {
    {"Enter", "log", "Open a failure's log", "{failed}", .run = open_log},
    {"Enter", "go to layer", "Go to the layer", "{layer}", .run = go_to_layer},
    {"r", "again", "Race the layer again", "race {layer}"},
    {"t", "tune", "Tune the layer", "tune {layer}"},
    {"T", "tune this", "Tune it with the selected kernel only", "tune {layer} --kernel {kernel}"},
    {0},
};

static const Column candidate_columns[] = {
    {" "},
    {"kernel", 18, COLUMN_KEEPS_END},
    {"time", 0, COLUMN_RIGHT},
    {"spread", 0, COLUMN_RIGHT},
    {""},
    {"factor", 0, COLUMN_RIGHT},
    {"as", 7},
    {"rate", 0, COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"", 30, COLUMN_OPTIONAL},
    {0},
};
static const Column layer_columns[] = {
    {"layer", 10, COLUMN_KEEPS_END},
    {"best", 0, COLUMN_RIGHT},
    {"", 50, COLUMN_STRETCHES},
    {0},
};
static const ListType candidate_list = {candidate_columns, fill_candidate};
static const ListType layer_list = {layer_columns, fill_layer};

static const ViewType race_view = {
    .name = "Race",
    .size = sizeof(RaceView),
    .lists = {&candidate_list, &layer_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .release = release,
};

void race_open(Explorer *explorer, const cJSON *data)
{
    View *base = explorer_open_overlay(explorer, &race_view);
    RaceView *view = (RaceView *)base;
    view->data = cJSON_Duplicate(data, true);
    json_each (layer, data_get(view->data, "layers"))
        vector_push(&view->layers, layer);
    list_restart(&base->lists[RACE_LAYERS], view->layers.count);
    update(base);
    if (view->layers.count > 1)
        base->focus = RACE_LAYERS;
    else
        base->list_count = 1;
}
