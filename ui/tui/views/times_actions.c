// The part of times_table.h with the keys, and what comes of their commands.
#include "ui/text/times.h"
#include "ui/tui/views/layers.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/widgets/prompt.h"

#include <string.h>

// A new order starts at its top, and a new grouping stays with the selected row.
static void set_order(View *view, RowSort sort, RowGrouping grouping)
{
    RowTable *table = &view->explorer->times.table;
    bool is_resorted = table->sort != sort;
    table->sort = sort;
    table->grouping = grouping;
    times_table_arrange(view);
    if (is_resorted && sort != ROW_SORT_ROW) {
        list_move(&view->lists[LAYERS_PANE], -(long)table->rows.count);
        view->focus = LAYERS_PANE;
    }
}

// The view has the rows already, so the command runs only where it has a roofline to measure.
static void arrange(View *view, RowSort sort, RowGrouping grouping)
{
    Explorer *explorer = view->explorer;
    const RowGroup *total = &explorer->times.table.total;
    SCOPED char *line = xasprintf("layers --sort %s%s%s", row_sort_names.names[sort],
                                  grouping != GROUP_NONE ? " --group " : "",
                                  grouping != GROUP_NONE ? row_grouping_names.names[grouping] : "");
    set_order(view, sort, grouping);
    if (sort == ROW_SORT_HEADROOM && rows_time_sources(view->workspace).roofline.gflops <= 0 &&
        !explorer_device_is_busy(explorer)) {
        runner_run(explorer, ORIGIN_KEY, "%s", line);
        return;
    }
    explorer_echo(explorer, line);
    strings_add(&view->workspace->history, line);
    if ((sort == ROW_SORT_TIME || sort == ROW_SORT_HEADROOM) && total->timed < total->count)
        explorer_say(explorer, STYLE_PLAIN, "the untimed come last; B times every layer");
}

static void step_sort(View *view, bool forward)
{
    const RowTable *table = &view->explorer->times.table;
    int count = view->context->times->baseline ? ROW_SORT_CHANGE + 1 : ROW_SORT_CHANGE;
    int sort = table->sort == ROW_SORT_SHARE ? ROW_SORT_TIME : (int)table->sort % count;
    arrange(view, (RowSort)((sort + (forward ? 1 : count - 1)) % count), table->grouping);
}

void times_sort_forward(View *view)
{
    step_sort(view, true);
}

void times_sort_backward(View *view)
{
    step_sort(view, false);
}

void times_group(View *view)
{
    const RowTable *table = &view->explorer->times.table;
    arrange(view, table->sort, (table->grouping + 1) % GROUPING_COUNT);
}

void times_toggle_baseline(View *view)
{
    runner_run(view->explorer, ORIGIN_KEY, "baseline%s",
               view->context->times->baseline ? " --clear" : "");
}

static bool take_order(View *view, const cJSON *data)
{
    Explorer *explorer = view->explorer;
    if (explorer->result_origin != ORIGIN_KEY) {
        set_order(view, (RowSort)names_find(&row_sort_names, data_string(data, "sort")),
                  (RowGrouping)names_find(&row_grouping_names, data_string(data, "group")));
        return false;
    }
    const cJSON *note = cJSON_GetArrayItem(optional_get(data, "notes"), 0);
    explorer_say(explorer, STYLE_PLAIN, "%s", note ? note->valuestring : "v plots the roofline");
    return true;
}

// If the user has typed on since, a pane that opened now would take keys meant for the view.
static bool may_open(const Explorer *explorer)
{
    return explorer->times.keys_pressed == explorer->keys_pressed &&
           prompt_kind() == PROMPT_CLOSED && !explorer->questions.count;
}

static bool show_race(Explorer *explorer, const cJSON *data)
{
    const cJSON *layers = data_get(data, "layers");
    SCOPED char *outcome = cJSON_GetArraySize(layers) == 1 ? race_outcome(layers->child) : NULL;
    if (may_open(explorer))
        race_open(explorer, data);
    if (outcome)
        explorer_say(explorer, STYLE_PLAIN, "%s", outcome);
    return true;
}

bool times_on_result(View *view, const Result *result)
{
    Explorer *explorer = view->explorer;
    const char *name = result->command ? result->command->name : "";
    if (explorer->result_origin == ORIGIN_VIEW || result->manner.json)
        return false;
    if (result->job && (strcmp(name, "race") == 0 || strcmp(name, "roofline") == 0))
        explorer->times.keys_pressed = explorer->keys_pressed;
    if (result_is(result, "layers") && optional_bool(result->data, "about_times"))
        return take_order(view, result->data);
    if (result_is(result, "race"))
        return show_race(explorer, result->data);
    if (result_is(result, "roofline") && may_open(explorer)) {
        roofline_open(explorer, result->data);
        explorer_say(explorer, STYLE_PLAIN,
                     "the further below the roof, the more there is to gain");
    }
    return result_is(result, "roofline");
}

void jump_to_layer(Explorer *explorer, const char *name)
{
    View *view = explorer->views[VIEW_LAYERS];
    const RowTable *table = &explorer->times.table;
    vector_each (row, &table->rows)
        if (text_equal(row->name, name))
            times_table_select(view, (size_t)(row - table->rows.items));
    // This frees an overlay's name.
    explorer_show(explorer, VIEW_LAYERS);
}
