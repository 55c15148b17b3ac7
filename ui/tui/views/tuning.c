// Tuning as it happens: progress, each layer's trials, its leaders and failures, and what matters.
#include "base/number.h"
#include "ui/text/render.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/widgets/chart.h"

#include <stdio.h>
#include <string.h>

enum { LAYERS, LEADERS, FAILURES };

typedef struct {
    View view;
    size_t shown_layer; // whose leaders and failures are listed
} TuningView;

static const TuneProgress *progress_of(const View *view)
{
    return view->workspace->tuning;
}

static const ItemProgress *selected_layer(const View *view)
{
    size_t row = list_selected(&view->lists[LAYERS]);
    return row == NO_ROW ? NULL : &progress_of(view)->layers.items[row];
}

static void add_layer_progress(const ItemProgress *layer, Cells *cells)
{
    if (layer->state == ITEM_TUNING || layer->state == ITEM_WAITING)
        cells_add(cells, STYLE_PLAIN, "%2.0f%% %s", 100 * layer->fraction,
                  render_clock(layer->seconds_left));
    else
        cells_add(cells,
                  layer->state == ITEM_FAILED ? STYLE_BAD
                  : layer->state == ITEM_DONE ? STYLE_GOOD
                                              : STYLE_WARNING,
                  "%s", item_state_names.names[layer->state]);
}

static void fill_layer(void *owner, size_t row, Cells *cells)
{
    const ItemProgress *layer = &progress_of(owner)->layers.items[row];
    const TopTrial *best = item_progress_best(layer);
    double best_us = best ? best->time_us : 0;
    cells_add(cells, STYLE_PLAIN, "%s", layer->name);
    add_layer_progress(layer, cells);
    cells_add(cells, STYLE_PLAIN, "%s", render_time(best_us));
    if (best_us > 0 && layer->default_time_us > 0)
        cells_add(cells, best_us < layer->default_time_us ? STYLE_GOOD : STYLE_MUTED, "%.2f%s",
                  layer->default_time_us / best_us, display_symbol("×", "x"));
    else
        cells_add(cells, STYLE_PLAIN, "-");
    cells_add(cells, STYLE_MUTED, "%zu", layer->points.count);
}

// Leaders differ in few tunables, which a whole configuration would bury.
static void add_differences(const TopTrial *leader, const TopTrial *best, Cells *cells)
{
    if (leader == best || strcmp(leader->kernel, best->kernel) != 0) {
        cells_add(cells, STYLE_PLAIN, "%s", leader->config);
        return;
    }
    Strings own = strings_split(leader->config, ","), bests = strings_split(best->config, ",");
    Text text = {0};
    text_append(&text, strcmp(leader->variant, best->variant) != 0 ? "another layout" : "");
    vector_each (setting, &own) {
        if (!strings_contain(&bests, *setting)) {
            text_separate(&text, ",");
            text_append(&text, *setting);
        }
    }
    cells_add(cells, STYLE_MUTED, "but %s", text_view(&text));
    text_free(&text);
    strings_free(&own);
    strings_free(&bests);
}

static void fill_leader(void *owner, size_t row, Cells *cells)
{
    const TopTrial *leader = &selected_layer(owner)->leaders.items[row];
    cells_add(cells, STYLE_GOOD, "%s",
              leader->saved       ? SYMBOL_CHOSEN
              : leader->confirmed ? SYMBOL_YES
                                  : "");
    cells_add(cells, leader->saved ? STYLE_STRONG : STYLE_PLAIN, "%s", leader->kernel);
    cells_add(cells, STYLE_PLAIN, "%s", render_time(leader->time_us));
    cells_add(cells, STYLE_PLAIN, "%s%.1f%%", display_symbol("±", "+-"),
              100 * leader->spread_us / leader->time_us);
    cells_add(cells, STYLE_PLAIN, "%.1f", leader->gflops);
    add_differences(leader, item_progress_best(selected_layer(owner)), cells);
}

// They are listed by their reason.
static const FailedTrial *failure_in_row(const ItemProgress *layer, size_t row)
{
    for (TrialStatus outcome = 0;; outcome++)
        vector_each (failure, &layer->failures)
            if (failure->outcome == outcome && row-- == 0)
                return failure;
}

static void fill_failure(void *owner, size_t row, Cells *cells)
{
    const ItemProgress *layer = selected_layer(owner);
    const FailedTrial *failure = failure_in_row(layer, row);
    if (row && failure_in_row(layer, row - 1)->outcome == failure->outcome)
        cells_add(cells, STYLE_PLAIN, " ");
    else
        cells_add(cells, STYLE_BAD, "%ld %s", (long)layer->outcomes[failure->outcome],
                  trial_status_names.names[failure->outcome]);
    cells_add(cells, STYLE_PLAIN, "%s", failure->kernel);
    cells_add(cells, STYLE_MUTED, "%.*s", (int)strcspn(failure->message, "\n"), failure->message);
}

static bool update(View *view)
{
    TuningView *tuning = (TuningView *)view;
    list_set_rows(&view->lists[LAYERS], progress_of(view) ? progress_of(view)->layers.count : 0);
    const ItemProgress *layer = selected_layer(view);
    bool same = tuning->shown_layer == list_selected(&view->lists[LAYERS]);
    tuning->shown_layer = list_selected(&view->lists[LAYERS]);
    (same ? list_set_rows : list_restart)(&view->lists[LEADERS], layer ? layer->leaders.count : 0);
    (same ? list_set_rows : list_restart)(&view->lists[FAILURES],
                                          layer ? layer->failures.count : 0);
    return false;
}

static void draw_progress(const TuneProgress *progress, Rect line)
{
    int64_t trials = 0;
    vector_each (layer, &progress->layers)
        trials += (int64_t)layer->points.count;
    bool ended = progress->phase == TUNING_PHASE_ENDED;
    char *figures =
        ended ? xasprintf(" took %s%s%s", render_clock(progress->seconds), SYMBOL_DOT,
                          render_count(trials, "trial", "trials"))
              : xasprintf(" %s left of %s%s%s, %.1f a second", render_clock(progress->seconds_left),
                          render_clock(progress->budget_seconds), SYMBOL_DOT,
                          render_count(trials, "trial", "trials"), progress->trials_per_second);
    bool paused = progress->paused && !ended;
    Style style = ended ? STYLE_GOOD : paused ? STYLE_WARNING : STYLE_ACCENT;
    Pen pen = pen_next_line(&line);
    pen_printf(&pen, STYLE_STRONG, " %-10s",
               paused ? "paused" : tuning_phase_names.names[progress->phase]);
    pen_bar(&pen, style, line.width - 58, ended ? 1 : progress->fraction, true);
    pen_write(&pen, STYLE_PLAIN, figures);
    free(figures);
}

static void draw_importance(const ItemProgress *layer, Rect pane)
{
    Rect area = draw_frame(pane, "What matters", NULL, false);
    int names = 0;
    if (!layer || !layer->importance.count) {
        draw_paragraph(&area, STYLE_MUTED, "Each tunable's effect on the time, after more trials.");
        return;
    }
    vector_each (tunable, &layer->importance)
        names = (int)max_i64(names,
                             snprintf(NULL, 0, "%s=%ld", tunable->name, (long)tunable->best_value));
    names = (int)min_i64(names, area.width / 2);
    vector_each (tunable, &layer->importance) {
        char *best = xasprintf("%s=%ld", tunable->name, (long)tunable->best_value);
        Pen pen = pen_next_line(&area);
        pen_cell(&pen, STYLE_PLAIN, names, 0, best);
        pen_printf(&pen, STYLE_PLAIN, " %3.0f%% ", 100 * tunable->share);
        pen_bar(&pen, STYLE_ACCENT, pen.end - pen.x, tunable->share, false);
        free(best);
    }
}

static void draw(View *view, Rect area)
{
    if (!progress_of(view)) {
        draw_notice(draw_frame(area, "Tuning", NULL, true), "Nothing has been tuned yet",
                    "Press T to tune every layer, or 2 and then t to tune one.\n"
                    "Tuning goes on while you use the other views.");
        return;
    }
    TuningPanes panes = geometry_tuning(area);
    const ItemProgress *layer = selected_layer(view);
    char *chart = xasprintf("Trials of %s", layer ? layer->name : "no layer");
    draw_progress(progress_of(view), panes.progress);
    view_draw_list(view, LAYERS, panes.layers, "Layers", "");
    Rect plot =
        draw_frame(panes.chart, chart,
                   panes.chart.width < 60 ? NULL
                                          : display_symbol("• trial  ─ best so far  ✗ failed",
                                                           "o trial  = best so far  x failed"),
                   false);
    if (layer && layer->problem && !layer->leaders.count)
        draw_paragraph(&plot, STYLE_WARNING, layer->problem);
    else if (layer)
        chart_draw(layer, plot);
    view_draw_list(view, LEADERS, panes.leaders, "Leaders", "No trial has passed yet.");
    view_draw_list(view, FAILURES, panes.failures, "Failures", "None.");
    draw_importance(layer, panes.tunables);
    free(chart);
}

static void open_row(View *view)
{
    size_t row = list_selected(view_focused_list(view));
    const ItemProgress *layer = selected_layer(view);
    char *text = NULL;
    if (view->focus == LAYERS) {
        view->focus = layer && layer->failures.count ? FAILURES : LEADERS;
    } else if (row != NO_ROW && view->focus == LEADERS) {
        const TopTrial *leader = &layer->leaders.items[row];
        text = xasprintf("%s, index %ld: %s\nconfiguration %s\nlayer %s", leader->kernel,
                         (long)leader->index, render_time(leader->time_us), leader->config,
                         leader->variant);
    } else if (row != NO_ROW) {
        const FailedTrial *failure = failure_in_row(layer, row);
        text = xasprintf("%s %s: %s\nconfiguration %s\nlayer %s\n\n%s", failure->kernel,
                         trial_status_names.names[failure->outcome], failure->message,
                         failure->config, failure->variant, failure->log);
    }
    if (text)
        pager_open(view->explorer, view->focus == LEADERS ? "Leader" : "Failed trial", text);
    free(text);
}

static bool on_result(View *view, const Result *result)
{
    if (!result->command || strcmp(result->command->name, "tune") != 0)
        return false;
    if (result->job) {
        explorer_show(view->explorer, VIEW_TUNING);
        view->focus = LAYERS;
        list_restart(&view->lists[LAYERS], 0);
    }
    return result->data && view->explorer->current == VIEW_TUNING;
}

static bool is_running(View *view, Text *text)
{
    (void)text;
    return progress_of(view) && progress_of(view)->phase != TUNING_PHASE_ENDED;
}

static bool is_paused(View *view, Text *text)
{
    return is_running(view, text) && progress_of(view)->paused;
}

static bool is_idle(View *view, Text *text)
{
    return !is_running(view, text);
}

static bool append_layer(View *view, Text *text)
{
    return selected_layer(view) && append_word(text, selected_layer(view)->name);
}

static const Column layer_columns[] = {
    {"layer", 8, COLUMN_STRETCHES},
    {"done, left", 0, COLUMN_RIGHT},
    {"best", 0, COLUMN_RIGHT},
    {"gain", 0, COLUMN_RIGHT | COLUMN_OPTIONAL},
    {"trials", 0, COLUMN_RIGHT | COLUMN_OPTIONAL},
    {0},
};
static const Column leader_columns[] = {
    {" "},
    {"kernel", 20, COLUMN_KEEPS_END},
    {"time", 0, COLUMN_RIGHT},
    {"spread", 0, COLUMN_RIGHT},
    {"GFLOP/s", 0, COLUMN_RIGHT},
    {"configuration", 10, COLUMN_STRETCHES},
    {0},
};
static const Column failure_columns[] = {
    {""},
    {"", 16, COLUMN_KEEPS_END},
    {"", 10, COLUMN_STRETCHES | COLUMN_OPTIONAL},
    {0},
};

static const ListType layer_list = {layer_columns, fill_layer};
static const ListType leader_list = {leader_columns, fill_leader};
static const ListType failure_list = {failure_columns, fill_failure};

static const Placeholder placeholders[] = {
    {"running", is_running, "nothing is being tuned; press T to start"},
    {"paused", is_paused, "tuning isn't paused"},
    {"idle", is_idle, "tuning is running already; x stops it"},
    {"layer", append_layer, "no layer is selected"},
    {0},
};

static const Action actions[] = {
    {"T", "tune all", "Tune every layer", "tune all{idle}"},
    {"t", "tune this", "Tune the selected layer again", "tune {layer}{idle}"},
    {"p Space", "resume", "Resume", "tune resume{paused}"},
    {"p Space", "pause", "Pause", "tune pause{running}"},
    {"s", "skip", "Skip the selected layer", "tune skip {layer}{running}"},
    {"x", "stop", "Stop, and keep the winners so far", "tune stop{running}"},
    {"+", "30s more", "Extend the budget", "tune extend 30s{running}"},
    {"Enter", "log", "Open a failure's log or a leader", "{layer}", .run = open_row},
    {0},
};

const ViewType tuning_view = {
    .name = "Tuning",
    .size = sizeof(TuningView),
    .lists = {&layer_list, &leader_list, &failure_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .on_result = on_result,
};
