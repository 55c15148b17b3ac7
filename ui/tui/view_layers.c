// The open layers with their kernels and times, the candidates for one, and the reasons.
#include "base/clock.h"
#include "layer/spec.h"
#include "ui/text/render.h"
#include "ui/tui/explorer.h"
#include "ui/tui/jump.h"
#include "ui/tui/kernel_actions.h"
#include "ui/tui/reasons.h"
#include "ui/tui/times.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#define CHOOSING_SECONDS 0.008

enum { LAYERS, CANDIDATES };

typedef struct {
    bool known;
    const Kernel *kernel; // NULL when none can be used
    Source source;
    bool stale;
    double time_us;
} LayerRow;

typedef struct {
    CandidatesView candidates;
    VECTOR(LayerRow) rows; // one for each layer
    size_t chosen;         // the rows before this one are up to date
    double total_us, longest_us;
    size_t untimed;
    size_t judged; // the layer whose candidates are shown, or NO_ROW
    bool has_selector;
    Error problem; // why there is no selector
} LayersView;

static const NamedLayer *selected_layer(const View *view)
{
    size_t row = list_selected(&view->lists[LAYERS]);
    return row == NO_ROW ? NULL : &view->workspace->layers.items[row];
}

static void fill_layer(void *owner, size_t position, Cells *cells)
{
    const LayersView *view = owner;
    const NamedLayer *named = &((View *)owner)->workspace->layers.items[position];
    const LayerRow *row = &view->rows.items[position];
    char *summary = spec_summary(&named->layer);
    cells_add(cells, STYLE_PLAIN, "%s", named->name);
    cells_add(cells, STYLE_MUTED, "%s", summary);
    free(summary);
    if (!row->known)
        return;
    if (!row->kernel) {
        cells_add(cells, STYLE_BAD, "%s none usable", SYMBOL_NO);
        return;
    }
    Style style = row->stale                       ? STYLE_WARNING
                  : row->source == SOURCE_PRIORITY ? STYLE_MUTED
                                                   : STYLE_GOOD;
    cells_add(cells, STYLE_PLAIN, "%s", row->kernel->name);
    cells_add(cells, style, "%s", row->stale ? "stale" : source_names.names[row->source]);
    cells_add(cells, STYLE_PLAIN, "%s", render_time(row->time_us));
    if (row->time_us > 0) {
        cells_add(cells, STYLE_PLAIN, "%.1f%%", 100 * row->time_us / view->total_us);
        cells_add_bar(cells, STYLE_ACCENT, row->time_us / view->longest_us);
    }
}

// The rows keep their old choices until their turn comes, so that nothing flickers.
static void choose_some(LayersView *view, const Selector *selector)
{
    const Workspace *workspace = view->candidates.view.workspace;
    double deadline = clock_now() + CHOOSING_SECONDS;
    for (; view->chosen < view->rows.count && clock_now() < deadline; view->chosen++) {
        Choice choice = selector_choose(selector, &workspace->layers.items[view->chosen].layer);
        view->rows.items[view->chosen] =
            (LayerRow){true, choice.kernel, choice.source, choice.stale,
                       choice.kernel ? times_of_layer(workspace, workspace->layers.items[view->chosen].name, &choice) : 0};
    }
    view->total_us = view->longest_us = 0;
    view->untimed = 0;
    vector_each (row, &view->rows) {
        view->total_us += row->time_us;
        view->longest_us = fmax(view->longest_us, row->time_us);
        view->untimed += row->time_us <= 0;
    }
    List *list = &view->candidates.view.lists[LAYERS];
    list->measured = false;
    if (view->chosen == view->rows.count && list->filter.length)
        list_set_rows(list, view->rows.count);
}

static void start_over(LayersView *view)
{
    View *base = &view->candidates.view;
    size_t count = base->workspace->layers.count;
    if (view->rows.count != count || !view->has_selector)
        view->rows.count = 0;
    while (view->rows.count < count)
        vector_push(&view->rows, (LayerRow){0});
    view->chosen = 0;
    view->judged = NO_ROW;
    list_set_rows(&base->lists[LAYERS], count);
}

static bool update(View *base)
{
    LayersView *view = (LayersView *)base;
    Selector selector;
    view->candidates.list = &base->lists[CANDIDATES];
    view->has_selector = explorer_device(base->explorer, &view->problem) &&
                         workspace_selector(base->workspace, &selector, &view->problem);
    if (view_is_behind(base))
        start_over(view);
    if (view->has_selector && view->chosen < view->rows.count)
        choose_some(view, &selector);
    const NamedLayer *named = selected_layer(base);
    if (!named || !view->has_selector) {
        candidates_clear(&view->candidates);
        view->judged = NO_ROW;
    } else if (view->judged != list_selected(&base->lists[LAYERS])) {
        view->judged = list_selected(&base->lists[LAYERS]);
        candidates_show(&view->candidates, &selector, named->name, &named->layer);
    }
    return view->has_selector && view->chosen < view->rows.count;
}

static char *list_title(const LayersView *view)
{
    const Workspace *workspace = view->candidates.view.workspace;
    Text title = {0};
    text_append(&title, workspace->layers_origin ? basename(workspace->layers_origin) : "Layers");
    if (view->untimed < view->rows.count && view->total_us > 0)
        text_printf(&title, "%s%s in all", SYMBOL_DOT, render_time(view->total_us));
    if (view->untimed && view->total_us > 0)
        text_printf(&title, ", %zu untimed", view->untimed);
    vector_each (pattern, &workspace->forced)
        text_printf(&title, "%sforce %s", SYMBOL_DOT, *pattern);
    vector_each (pattern, &workspace->denied)
        text_printf(&title, "%sdeny %s", SYMBOL_DOT, *pattern);
    return text_take(&title);
}

static void draw(View *base, Rect area)
{
    LayersView *view = (LayersView *)base;
    if (!view->rows.count) {
        draw_notice(draw_frame(area, "Layers", NULL, true), "No layers are open",
                    "Press o to open a .layers, .onnx or .xml file, or example:resnet50.\n"
                    "Press a to add a layer by hand.");
        return;
    }
    LayersPanes panes = geometry_layers(area, base->focus == CANDIDATES);
    char *title = list_title(view);
    view_draw_list(base, LAYERS, panes.layers, title, "");
    free(title);
    if (view->has_selector) {
        candidates_draw(&view->candidates, panes.candidates);
        reasons_draw(&view->candidates, panes.reasons);
        return;
    }
    panes.candidates.height += panes.reasons.height;
    draw_notice(draw_frame(panes.candidates, "Candidates", NULL, base->focus == CANDIDATES),
                view->problem.message,
                base->workspace->device || explorer_is_starting(base->explorer)
                    ? ""
                    : "Press o to open a profile.");
}

// The lists show the times, so a table over them would only be in the way.
static bool say_time(Explorer *explorer, const cJSON *layers)
{
    const cJSON *only = cJSON_GetArraySize(layers) == 1 ? layers->child : NULL;
    if (only)
        explorer_say(explorer, STYLE_PLAIN, "%s, %.1f GFLOP/s",
                     render_time(json_number(only, "time_us")), json_number(only, "gflops"));
    return true;
}

static bool hear(View *view, const Result *result)
{
    const char *origin = view->workspace->layers_origin;
    if (result_is(result, "open") && origin &&
        strcmp(json_string(result->data, "file"), origin) == 0) {
        ((LayersView *)view)->rows.count = 0;
        list_restart(&view->lists[LAYERS], 0);
        list_set_filter(&view->lists[LAYERS], "");
        if (!explorer_is_starting(view->explorer) || !view->explorer->keys_pressed)
            explorer_show(view->explorer, VIEW_LAYERS);
    }
    if (result_is(result, "bench") && result->status == STATUS_OK && view->explorer->heard_key)
        return say_time(view->explorer, json_get(result->data, "layers"));
    if (result_is(result, "layer add")) {
        update(view);
        list_select(&view->lists[LAYERS], view->workspace->layers.count - 1);
    }
    return false;
}

static void release(View *view)
{
    candidates_clear((CandidatesView *)view);
    vector_free(&((LayersView *)view)->rows);
}

static bool append_layer(View *view, Text *text)
{
    return selected_layer(view) && append_word(text, selected_layer(view)->name);
}

// Without the kind, which can't be changed.
static bool append_fields(View *view, Text *text)
{
    char *spec = selected_layer(view) ? spec_format(&selected_layer(view)->layer) : NULL;
    if (spec)
        text_append(text, strchr(spec, ' ') + 1);
    free(spec);
    return selected_layer(view) != NULL;
}

static bool append_kernel(View *view, Text *text)
{
    const Verdict *verdict = candidates_selected((CandidatesView *)view);
    return verdict && append_word(text, verdict->kernel->name);
}

static bool append_usable(View *view, Text *text)
{
    return append_kernel(view, text) && candidates_selected((CandidatesView *)view)->usable;
}

// The pattern of that list that the selected kernel matches.
static bool append_pattern(View *view, const Strings *patterns, Text *text)
{
    const Verdict *verdict = candidates_selected((CandidatesView *)view);
    vector_each (pattern, patterns)
        if (verdict && fnmatch(*pattern, verdict->kernel->name, 0) == 0)
            return append_word(text, *pattern);
    return false;
}

static bool append_forced(View *view, Text *text)
{
    return append_pattern(view, &view->workspace->forced, text);
}

static bool append_denied(View *view, Text *text)
{
    return append_pattern(view, &view->workspace->denied, text);
}

// The what-if is for the concrete variant that was judged, which may not be the layer as written.
static bool append_what_if(View *view, Text *text)
{
    const WhatIf *what_if = candidates_what_if((CandidatesView *)view);
    if (!what_if || !*what_if->layer_changes)
        return false;
    char *changes = spec_difference(&selected_layer(view)->layer, &what_if->layer);
    text_append(text, changes);
    free(changes);
    return true;
}

static bool in_layers(View *view, Text *text)
{
    (void)text;
    return view->focus == LAYERS && selected_layer(view);
}

static bool in_candidates(View *view, Text *text)
{
    (void)text;
    return view->focus == CANDIDATES;
}

static void enter_candidates(View *view)
{
    view->focus = CANDIDATES;
}

static void show_entry(View *view)
{
    jump_to_entry(view->explorer, &((CandidatesView *)view)->selection);
}

static const Column columns[] = {
    {"name", 9},
    {"shape", 22},
    {"kernel", 18, COLUMN_KEEPS_END | COLUMN_STRETCHES},
    {"source"},
    {"time", 0, COLUMN_RIGHT},
    {"share", 0, COLUMN_RIGHT},
    {"", 5, COLUMN_OPTIONAL},
    {0},
};

static const ListType layer_list = {columns, fill_layer};

static const Placeholder placeholders[] = {
    {"layer", append_layer, "there is no layer; press o to open some or a to add one"},
    {"fields", append_fields, ""},
    {"kernel", append_kernel, "no candidate is selected"},
    {"usable", append_usable, "select a usable candidate"},
    {"forced", append_forced, ""},
    {"denied", append_denied, ""},
    {"what_if", append_what_if,
     "select a rejected candidate that a change of the layer would help"},
    {"in_layers", in_layers, "select a layer in the first pane"},
    {"in_candidates", in_candidates, "select a candidate first; Enter goes there"},
    {0},
};

static const Action actions[] = {
    {"Enter", "candidates", "Go to the layer's candidates", "{in_layers}", .run = enter_candidates},
    {"y", "apply what-if", "Change the layer as the what-if says", "layer set {layer} {what_if}"},
    {"t", "tune", "Tune the layer", "tune {layer}"},
    {"T", "tune all", "Tune every layer", "tune all{in_layers}"},
    {"T", NULL, "Among the candidates: tune with this one only", "tune {layer} --kernel {usable}"},
    {"a", "add", "Add a layer", "layer add ", .asks = true},
    {"e", "edit", "Edit the layer", "layer set {layer} {fields}", .asks = true},
    {"f", "unforce", "Stop forcing the kernel", "allow {forced}"},
    {"f", "force", "Force the kernel", "force {kernel}"},
    {"d", "allow", "Stop denying the kernel", "allow {denied}"},
    {"d", "deny", "Deny the kernel", "deny {kernel}"},
    {"b", "time", "Time the kernel on the layer", "bench {layer} --kernel {usable}"},
    {"c", "configs", "Browse its configurations", "{usable}", .run = kernel_browse_configs},
    {"s", "source", "Its source, JIT constants and build log",
     "kernel inspect {layer} --kernel {usable} --source"},
    {"s", "source", "Of a rejected one: its source alone", "{kernel}", .run = kernel_read_source},
    {"i", NULL, "Its key, constraints and tunables", "kernel show {kernel}"},
    {"E", "$EDITOR", "Edit its source, then reload it", "{kernel}", .run = kernel_edit_source},
    {"Enter", NULL, "On a candidate: every reason in full", "{kernel}", .run = reasons_open},
    {"B", NULL, "Time every layer", "bench all"},
    {"R", NULL, "Run the whole model", "run"},
    {"x", NULL, "Explain the layer in full", "explain {layer}"},
    {"C", NULL, "Go to the layer's cache entry", "{layer}", .run = show_entry},
    {"D Delete", NULL, "Remove the layer", "layer rm {layer}"},
    {"S", NULL, "Save the layers", "layer save ", .asks = true},
    {0},
};

const ViewType layers_view = {
    .name = "Layers",
    .size = sizeof(LayersView),
    .lists = {&layer_list, &candidate_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .hear = hear,
    .release = release,
};
