// The open layers with their kernels and times, the candidates for one, and the reasons.
#include "ui/tui/views/layers.h"

#include "base/clock.h"
#include "layer/spec.h"
#include "ui/text/render.h"
#include "ui/tui/views/candidates.h"
#include "ui/tui/views/planner.h"

#include <math.h>
#include <string.h>

#define CHOOSING_SECONDS 0.003

typedef struct {
    bool known;
    const Kernel *kernel; // NULL when none can be used
    Source source;
    bool stale;
} LayerRow;

typedef struct {
    CandidatesView candidates;
    VECTOR(LayerRow) rows; // one for each layer
    size_t chosen;         // the rows before this one are up to date
    size_t shown_layer;    // the layer whose candidates are shown, or NO_ROW
    Planner planner;
    const Device *device; // that the rows are for
    bool has_selector;
    Error problem; // why there is no selector
} LayersView;

const NamedLayer *layers_view_selected(const View *view)
{
    size_t row = list_selected(&view->lists[LAYERS_PANE]);
    return row == NO_ROW ? NULL : &view->context->layers.items[row];
}

static void fill_layer(void *owner, size_t position, Cells *cells)
{
    const LayersView *view = owner;
    const NamedLayer *named = &((View *)owner)->context->layers.items[position];
    const LayerRow *row = &view->rows.items[position];
    SCOPED char *summary = spec_summary(&named->layer);
    bool is_mixed = times_table_is_mixed(owner, position);
    RowGrouping grouping = ((View *)owner)->explorer->times.table.grouping;
    times_table_add_name(owner, position, named->name, cells);
    cells_add(cells, STYLE_MUTED, "%s",
              !is_mixed                   ? summary
              : grouping == GROUP_BY_KIND ? kind_names.names[named->layer.kind]
                                          : "");
    if (!row->known)
        return;
    const Context *context = ((View *)owner)->context;
    if (!row->kernel &&
        !catalog_has_kind(context->catalogs[context->catalog_id], named->layer.kind)) {
        cells_add(cells, STYLE_MUTED, "not in this catalog");
        return;
    }
    if (!row->kernel) {
        cells_add(cells, STYLE_BAD, "%s none usable", SYMBOL_NO);
        return;
    }
    Style style = row->stale                       ? STYLE_WARNING
                  : row->source == SOURCE_PRIORITY ? STYLE_MUTED
                                                   : STYLE_GOOD;
    cells_add(cells, STYLE_PLAIN, "%s",
              is_mixed && grouping == GROUP_BY_KIND ? "" : row->kernel->name);
    cells_add(cells, style, "%s",
              is_mixed     ? ""
              : row->stale ? "stale"
                           : source_names.names[row->source]);
    times_table_add_cells(owner, position, cells);
}

static const Column columns[] = {
    {"name", 9, COLUMN_KEEPS_END},
    {"shape", 22},
    {"kernel", 18, COLUMN_KEEPS_END | COLUMN_STRETCHES},
    {"source"},
    {"time"},
    {0},
};

// The shape and the source.
#define MINOR_COLUMNS (BIT(1) | BIT(3))

static const ListType layer_list = {columns, fill_layer};

// The rows keep their old choices until their turn comes, so that nothing flickers.
static void choose_some(LayersView *view, Selector selector, const ModelChoices *choices)
{
    View *base = &view->candidates.view;
    Context *context = base->context;
    RowTable *table = &base->explorer->times.table;
    TimeSources sources = context_time_sources(context);
    double deadline = clock_now() + CHOOSING_SECONDS;
    size_t first = view->chosen;
    for (; view->chosen < view->rows.count && clock_now() < deadline; view->chosen++) {
        const NamedLayer *named = &context->layers.items[view->chosen];
        selector.planned = model_choices_find(choices, named->name);
        Choice choice = selector_choose(&selector, &named->layer);
        view->rows.items[view->chosen] =
            (LayerRow){true, choice.kernel, choice.source, choice.stale};
        TimedRow *timed = &table->rows.items[view->chosen];
        timed_row_free(timed);
        *timed = timed_row_of_choice(named->name, &named->layer, &choice, &selector,
                                     &context->run_times);
        timed_row_update(timed, &sources);
    }
    // A long list is summed and sorted only at the start and at the end.
    List *list = &base->lists[LAYERS_PANE];
    list->measured = false;
    if (first == 0 || view->chosen == view->rows.count)
        times_table_arrange(base);
    if (view->chosen == view->rows.count && list->filter.length)
        list_set_rows(list, view->rows.count);
}

static void start_over(LayersView *view)
{
    View *base = &view->candidates.view;
    RowTable *table = &base->explorer->times.table;
    size_t count = base->context->layers.count;
    if (view->rows.count != count || !view->has_selector || view->device != base->context->device) {
        view->rows.count = 0;
        row_table_clear(table);
    }
    view->device = base->context->device;
    while (view->rows.count < count) {
        vector_push(&view->rows, (LayerRow){0});
        vector_push(&table->rows, (TimedRow){0});
    }
    view->chosen = 0;
    view->shown_layer = NO_ROW;
    list_set_rows(&base->lists[LAYERS_PANE], count);
}

// While the model is being planned, the candidates stay only if they are still this layer's.
static bool keeps_candidates(const LayersView *view, const NamedLayer *named)
{
    const CandidatesView *shown = &view->candidates;
    return view->has_selector && named && shown->layer_name &&
           strcmp(shown->layer_name, named->name) == 0 && shown->device == view->device &&
           spec_equal(&shown->layer, &named->layer);
}

static bool update(View *base)
{
    LayersView *view = (LayersView *)base;
    Selector selector;
    view->candidates.list = &base->lists[CANDIDATES_PANE];
    view->has_selector = explorer_device(base->explorer, &view->problem) &&
                         context_selector(base->context, &selector, &view->problem);
    if (view_is_behind(base))
        start_over(view);
    if (!view->has_selector)
        planner_stop(&view->planner);
    // Each winner of a tuning changes the plan, and no key should wait for that.
    bool ready = view->has_selector && planner_update(&view->planner, base->context, &selector,
                                                      !explorer_device_is_busy(base->explorer));
    base->descriptor = planner_descriptor(&view->planner);
    const ModelChoices *choices = ready ? context_choices(base->context, &selector) : NULL;
    if (ready && view->chosen < view->rows.count)
        choose_some(view, selector, choices);
    times_table_update(base);
    times_table_set_columns(base, &layer_list, MINOR_COLUMNS);
    const NamedLayer *named = layers_view_selected(base);
    if (!named || !ready) {
        if (!keeps_candidates(view, named))
            candidates_clear(&view->candidates);
        view->shown_layer = NO_ROW;
    } else if (view->shown_layer != list_selected(&base->lists[LAYERS_PANE])) {
        view->shown_layer = list_selected(&base->lists[LAYERS_PANE]);
        selector.planned = model_choices_find(choices, named->name);
        candidates_show(&view->candidates, &selector, named->name, &named->layer);
    }
    return ready && view->chosen < view->rows.count;
}

static char *list_title(const LayersView *view)
{
    const Context *context = view->candidates.view.context;
    Text title = {0};
    text_append(&title, context->layers_origin ? basename(context->layers_origin) : "Layers");
    if (view->planner.task)
        text_printf(&title, "%schoosing layouts", SYMBOL_DOT);
    times_table_append_title(&view->candidates.view, &title);
    vector_each (pattern, &context->forced)
        text_printf(&title, "%sforce %s", SYMBOL_DOT, *pattern);
    vector_each (pattern, &context->denied)
        text_printf(&title, "%sdeny %s", SYMBOL_DOT, *pattern);
    return text_take(&title);
}

LayersPanes layers_view_panes(View *view, Rect area)
{
    List *list = &view->lists[LAYERS_PANE];
    return geometry_layers(area, view->focus == CANDIDATES_PANE, list_wanted_width(list),
                           (int)(list->order.count ? list->order.count : list->rows));
}

static void draw(View *base, Rect area)
{
    LayersView *view = (LayersView *)base;
    const Model *model = base->explorer->workspace->context->model;
    if (model && model->unsized) {
        draw_notice(draw_frame(area, "Layers", NULL, true), "The model needs its inputs' sizes",
                    "Press : and type 'shape NAME=SIZES', or 'run --input FILE'.\n"
                    "'model' names the inputs and their dimensions.");
        return;
    }
    if (!view->rows.count) {
        draw_notice(draw_frame(area, "Layers", NULL, true), "No layers are open",
                    "Press o to open a .layers, .onnx or .xml file, or example:resnet50.\n"
                    "Press a to add a layer by hand.");
        return;
    }
    LayersPanes panes = layers_view_panes(base, area);
    SCOPED char *title = list_title(view);
    view_draw_list(base, LAYERS_PANE, panes.layers, title, "");
    if (view->has_selector) {
        candidates_draw(&view->candidates, panes.candidates);
        reasons_draw(&view->candidates, panes.reasons);
        return;
    }
    draw_frame(panes.reasons, "Why", NULL, false);
    draw_notice(draw_frame(panes.candidates, "Candidates", NULL, base->focus == CANDIDATES_PANE),
                view->problem.message,
                base->context->device || explorer_is_starting(base->explorer)
                    ? ""
                    : "Press o to open a profile.");
}

// The lists show the times, so a table over them would only be in the way.
static bool say_time(Explorer *explorer, const cJSON *layers)
{
    const cJSON *only = cJSON_GetArraySize(layers) == 1 ? layers->child : NULL;
    if (only)
        explorer_say(explorer, STYLE_PLAIN, "%s, %.1f GFLOP/s", data_time(only, "time_us"),
                     data_number(only, "gflops"));
    return true;
}

static void restart(View *view)
{
    ((LayersView *)view)->rows.count = 0;
    row_table_clear(&view->explorer->times.table);
    view->revision--;
    view->focus = LAYERS_PANE;
    list_restart(&view->lists[LAYERS_PANE], 0);
}

void layers_show_opened(View *view, const Result *result)
{
    const char *origin = view->context->layers_origin;
    if (!(result_is(result, "open") && origin &&
          strcmp(data_string(result->data, "file"), origin) == 0) &&
        !(result_is(result, "recover") && optional_bool(result->data, "has_layers")))
        return;
    view->type->restart(view);
    list_set_filter(&view->lists[LAYERS_PANE], "");
    if (!explorer_is_starting(view->explorer) || !view->explorer->keys_pressed)
        explorer_show(view->explorer, VIEW_LAYERS);
}

static bool on_result(View *view, const Result *result)
{
    layers_show_opened(view, result);
    if (result_is(result, "bench") && result->status == STATUS_OK &&
        view->explorer->result_origin == ORIGIN_KEY)
        return say_time(view->explorer, data_get(result->data, "layers"));
    if (result_is(result, "layer add")) {
        update(view);
        times_table_select(view, view->context->layers.count - 1);
    }
    return times_on_result(view, result);
}

static void release(View *view)
{
    candidates_clear((CandidatesView *)view);
    planner_stop(&((LayersView *)view)->planner);
    vector_free(&((LayersView *)view)->rows);
}

const ViewType layers_view = {
    .name = "Layers",
    .size = sizeof(LayersView),
    .lists = {&layer_list, &candidate_list},
    .actions = layers_actions,
    .placeholders = layers_placeholders,
    .draw = draw,
    .update = update,
    .on_result = on_result,
    .restart = restart,
    .release = release,
};
