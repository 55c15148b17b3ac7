// Tuning as it happens: progress, each item's trials, its leaders and failures, and what matters.
#include "base/number.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "ui/text/render.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/widgets/chart.h"

#include <string.h>

enum { ITEMS, LEADERS, FAILURES };

typedef struct {
    View view;
    size_t shown_item; // whose leaders and failures are listed
} TuningView;

static const TuneProgress *progress_of(const View *view)
{
    return view->workspace->tuning;
}

static const ItemProgress *selected_item(const View *view)
{
    size_t row = list_selected(&view->lists[ITEMS]);
    return row == NO_ROW ? NULL : &progress_of(view)->items.items[row];
}

static void add_item_progress(const ItemProgress *item, Cells *cells)
{
    if (item->state == ITEM_TUNING || item->state == ITEM_WAITING)
        cells_add(cells, STYLE_PLAIN, "%2.0f%% %s", 100 * item->fraction,
                  render_clock(item->seconds_left));
    else
        cells_add(cells,
                  item->state == ITEM_FAILED ? STYLE_BAD
                  : item->state == ITEM_DONE ? STYLE_GOOD
                                             : STYLE_WARNING,
                  "%s", item_state_names.names[item->state]);
}

static void fill_item(void *owner, size_t row, Cells *cells)
{
    const ItemProgress *item = &progress_of(owner)->items.items[row];
    const TopTrial *best = item_progress_best(item);
    double best_us = best ? best->latest_us : 0;
    cells_add(cells, STYLE_PLAIN, "%s", item->name);
    add_item_progress(item, cells);
    cells_add(cells, STYLE_PLAIN, "%s", render_time(best ? best->time_us : 0));
    if (best_us > 0 && item->default_time_us > 0)
        cells_add(cells, best_us < item->default_time_us ? STYLE_GOOD : STYLE_MUTED, "%.2f%s",
                  item->default_time_us / best_us, display_symbol("×", "x"));
    else
        cells_add(cells, STYLE_PLAIN, "-");
    cells_add(cells, STYLE_MUTED, "%zu", item->points.count);
}

// The caller frees it.
static char *layout_of(const char *variant)
{
    Layer layer;
    return spec_parse(variant, &layer, IGNORE_ERROR) ? variant_label(&layer) : xstrdup(variant);
}

// Leaders differ in few tunables, which a whole configuration would bury.
static void add_differences(const TopTrial *leader, const TopTrial *best, Cells *cells)
{
    if (leader == best || strcmp(leader->kernel, best->kernel) != 0) {
        cells_add(cells, STYLE_PLAIN, "%s", leader->config);
        return;
    }
    SCOPED_STRINGS Strings own = strings_split(leader->config, ","),
                           bests = strings_split(best->config, ",");
    SCOPED Text text = {0};
    vector_each (setting, &own) {
        if (!strings_contain(&bests, *setting)) {
            text_separate(&text, ",");
            text_append(&text, *setting);
        }
    }
    SCOPED char *layout =
        strcmp(leader->variant, best->variant) != 0 ? layout_of(leader->variant) : NULL;
    cells_add(cells, STYLE_MUTED, "as the first%s%s%s%s", layout ? ", in " : "",
              layout ? layout : "", text.length ? ", with " : "", text_view(&text));
}

static void fill_leader(void *owner, size_t row, Cells *cells)
{
    const TopTrial *leader = &selected_item(owner)->leaders.items[row];
    cells_add(cells, STYLE_GOOD, "%s",
              leader->saved       ? SYMBOL_CHOSEN
              : leader->confirmed ? SYMBOL_YES
                                  : "");
    cells_add(cells, leader->saved ? STYLE_STRONG : STYLE_PLAIN, "%s", leader->kernel);
    cells_add(cells, STYLE_PLAIN, "%s", render_time(leader->time_us));
    cells_add(cells, STYLE_PLAIN, "%s%.1f%%", display_symbol("±", "+-"),
              100 * leader->spread_us / leader->time_us);
    cells_add(cells, STYLE_PLAIN, "%.1f", leader->gflops);
    add_differences(leader, item_progress_best(selected_item(owner)), cells);
}

// They are listed by their reason.
static const FailedTrial *failure_in_row(const ItemProgress *item, size_t row)
{
    for (TrialStatus outcome = 0;; outcome++)
        vector_each (failure, &item->failures)
            if (failure->outcome == outcome && row-- == 0)
                return failure;
}

static void fill_failure(void *owner, size_t row, Cells *cells)
{
    const ItemProgress *item = selected_item(owner);
    const FailedTrial *failure = failure_in_row(item, row);
    if (row && failure_in_row(item, row - 1)->outcome == failure->outcome)
        cells_add(cells, STYLE_PLAIN, " ");
    else
        cells_add(cells, STYLE_BAD, "%ld %s", (long)item->outcomes[failure->outcome],
                  trial_status_names.names[failure->outcome]);
    cells_add(cells, STYLE_PLAIN, "%s", failure->kernel);
    cells_add(cells, STYLE_MUTED, "%.*s", (int)strcspn(failure->message, "\n"), failure->message);
}

static bool update(View *view)
{
    TuningView *tuning = (TuningView *)view;
    list_set_rows(&view->lists[ITEMS], progress_of(view) ? progress_of(view)->items.count : 0);
    const ItemProgress *item = selected_item(view);
    bool same = tuning->shown_item == list_selected(&view->lists[ITEMS]);
    tuning->shown_item = list_selected(&view->lists[ITEMS]);
    (same ? list_set_rows : list_restart)(&view->lists[LEADERS], item ? item->leaders.count : 0);
    (same ? list_set_rows : list_restart)(&view->lists[FAILURES], item ? item->failures.count : 0);
    return false;
}

static void draw_progress(const TuneProgress *progress, Rect line)
{
    int64_t trials = 0;
    vector_each (item, &progress->items)
        trials += (int64_t)item->points.count;
    bool ended = progress->phase == TUNING_PHASE_ENDED;
    SCOPED char *figures =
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
}

static void draw_importance(const ItemProgress *item, Rect pane)
{
    Rect area = draw_frame(pane, "What matters", NULL, false);
    int names = 0;
    if (!item || !item->importance.count) {
        draw_paragraph(&area, STYLE_MUTED, "Each tunable's effect on the time, after more trials.");
        return;
    }
    SCOPED_STRINGS Strings bests = {0};
    vector_each (tunable, &item->importance) {
        SCOPED char *value = tunable_value_format(tunable->best_value);
        strings_printf(&bests, "%s=%s", tunable->name, value);
        names = (int)max_i64(names, (int64_t)strlen(*vector_last(&bests)));
    }
    names = (int)min_i64(names, area.width / 2);
    vector_each (tunable, &item->importance) {

        Pen pen = pen_next_line(&area);
        pen_cell(&pen, STYLE_PLAIN, names, 0, bests.items[tunable - item->importance.items]);
        pen_printf(&pen, STYLE_PLAIN, " %3.0f%% ", 100 * tunable->share);
        pen_bar(&pen, STYLE_ACCENT, pen.end - pen.x, tunable->share, false);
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
    const ItemProgress *item = selected_item(view);
    SCOPED char *chart = xasprintf("Trials of %s", item ? item->name : "no layer");
    draw_progress(progress_of(view), panes.progress);
    view_draw_list(view, ITEMS, panes.layers, "Layers", "");
    Rect plot =
        draw_frame(panes.chart, chart,
                   panes.chart.width < 60 ? NULL
                                          : display_symbol("• trial  ─ best so far  ✗ failed",
                                                           "o trial  = best so far  x failed"),
                   false);
    if (item && item->problem && !item->leaders.count)
        draw_paragraph(&plot, STYLE_WARNING, item->problem);
    else if (item)
        chart_draw(item, plot);
    view_draw_list(view, LEADERS, panes.leaders, "Leaders", "No trial has passed yet.");
    view_draw_list(view, FAILURES, panes.failures, "Failures", "None.");
    draw_importance(item, panes.tunables);
}

static void open_row(View *view)
{
    size_t row = list_selected(view_focused_list(view));
    const ItemProgress *item = selected_item(view);
    SCOPED char *text = NULL;
    if (view->focus == ITEMS) {
        view->focus = item && item->failures.count ? FAILURES : LEADERS;
    } else if (row != NO_ROW && view->focus == LEADERS) {
        const TopTrial *leader = &item->leaders.items[row];
        text = xasprintf("%s, index %ld: %s\nconfiguration %s\nlayer %s", leader->kernel,
                         (long)leader->index, render_time(leader->time_us), leader->config,
                         leader->variant);
    } else if (row != NO_ROW) {
        const FailedTrial *failure = failure_in_row(item, row);
        text = xasprintf("%s %s: %s\nconfiguration %s\nlayer %s\n\n%s", failure->kernel,
                         trial_status_names.names[failure->outcome], failure->message,
                         failure->config, failure->variant, failure->log);
    }
    if (text)
        pager_open(view->explorer, view->focus == LEADERS ? "Leader" : "Failed trial", text);
}

static bool on_result(View *view, const Result *result)
{
    if (!result->command || strcmp(result->command->name, "tune") != 0)
        return false;
    if (result->job) {
        explorer_show(view->explorer, VIEW_TUNING);
        view->focus = ITEMS;
        list_restart(&view->lists[ITEMS], 0);
    }
    return result->data && view->explorer->current == VIEW_TUNING;
}

static bool is_running(View *view)
{
    return tune_progress_is_running(progress_of(view));
}

static bool is_paused(View *view)
{
    return is_running(view) && progress_of(view)->paused;
}

static bool is_idle(View *view)
{
    return !is_running(view);
}

static bool append_item(View *view, Text *text)
{
    return selected_item(view) && append_word(text, selected_item(view)->name);
}

static const Column item_columns[] = {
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

static const ListType item_list = {item_columns, fill_item};
static const ListType leader_list = {leader_columns, fill_leader};
static const ListType failure_list = {failure_columns, fill_failure};

static const Placeholder placeholders[] = {
    {"running", .missing = "nothing is being tuned; press T to start", .holds = is_running},
    {"paused", .missing = "tuning isn't paused", .holds = is_paused},
    {"idle", .missing = "tuning is running already; x stops it", .holds = is_idle},
    {"layer", append_item, "no layer is selected"},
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
    .lists = {&item_list, &leader_list, &failure_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .on_result = on_result,
};
