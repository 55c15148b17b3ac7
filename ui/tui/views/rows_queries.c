// Where the rows view gets its rows and candidates. Whatever is slow runs as a command of its own.
#include "command/table.h"
#include "command/times/row_listing.h"
#include "ui/text/data.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/rows.h"

#include <string.h>

const cJSON *rows_view_layer(const View *view)
{
    size_t row = list_selected(&view->lists[LAYERS_PANE]);
    return row == NO_ROW ? NULL : ((const RowsView *)view)->rows.items[row].layer;
}

const RowCandidate *rows_view_candidate(const View *view)
{
    size_t row = list_selected(&view->lists[CANDIDATES_PANE]);
    const RowsView *rows = (const RowsView *)view;
    return row < rows->candidates.count ? &rows->candidates.items[row] : NULL;
}

bool rows_view_explains(const View *view)
{
    return *optional_string(rows_view_layer(view), "key") &&
           rows_command(view->workspace, "explain");
}

static void set_text(char **text, const char *value)
{
    free(*text);
    *text = xstrdup(value);
}

static void forget_explanations(RowsView *view)
{
    vector_each (row, &view->rows) {
        cJSON_Delete(row->explanation);
        row->explanation = NULL;
    }
    view->candidates.count = 0;
    rows_view_forget_configs(view);
    view->shown_row = view->explained_row = NO_ROW;
    set_text(&view->explain_problem, NULL);
    list_restart(&view->view.lists[CANDIDATES_PANE], 0);
}

// Takes over `listing`, which may be NULL.
static void set_listing(RowsView *view, cJSON *listing)
{
    forget_explanations(view);
    cJSON_Delete(view->listing);
    view->listing = listing;
    view->rows.count = 0;
    json_each (layer, optional_get(listing, "layers"))
        vector_push(&view->rows, (ListedRow){layer});
    view->has_entries = view->rows.count && optional_get(view->rows.items[0].layer, "found");
    row_table_clear(&view->view.explorer->times.table);
    rows_view_set_columns(&view->view);
    view->view.lists[LAYERS_PANE].measured = false;
    list_set_rows(&view->view.lists[LAYERS_PANE], view->rows.count);
}

// While the listing is that of the open rows.
static void take_times(View *base)
{
    TimesTable *times = &base->explorer->times;
    vector_each (row, &times->table.rows)
        timed_row_free(row);
    times->table.rows.count = 0;
    row_listing_add_listed(base->workspace, ((RowsView *)base)->listing, &times->table);
    times->changes = base->context->times->changes - 1;
    times_table_update(base);
    RowsView *view = (RowsView *)base;
    if (!view->has_entries)
        rows_view_list_configs(view);
}

// An edit can add or remove a reorder, so the selection follows the row's name.
static void replace_listing(RowsView *view, cJSON *listing)
{
    SCOPED char *selected = xstrdup(optional_string(rows_view_layer(&view->view), "name"));
    set_listing(view, listing);
    List *list = &view->view.lists[LAYERS_PANE];
    for (size_t i = 0; i < view->rows.count; i++)
        if (strcmp(data_string(view->rows.items[i].layer, "name"), selected) == 0)
            list->wanted = i;
    list_set_rows(list, view->rows.count);
}

static void set_problem(RowsView *view, const Error *error)
{
    set_listing(view, NULL);
    set_text(&view->problem, error->message);
    view->problem_is_device = error->code == ERROR_DEVICE;
}

void rows_view_clear(View *base)
{
    RowsView *view = (RowsView *)base;
    set_listing(view, NULL);
    set_text(&view->problem, NULL);
    view->is_current = false;
    base->revision--;
    base->focus = LAYERS_PANE;
    list_restart(&base->lists[LAYERS_PANE], 0);
}

void rows_view_retry(View *base)
{
    set_text(&((RowsView *)base)->explain_problem, NULL);
    base->revision--;
}

// Takes the rows if they can be had at once.
static void read_rows(RowsView *view)
{
    View *base = &view->view;
    Outcome outcome = {cJSON_CreateObject()};
    Error error;
    set_text(&view->problem, NULL);
    bool needs_device = rows_operations(base->workspace)->timed_row;
    if ((needs_device && !explorer_device(base->explorer, &error)) ||
        !rows_list(base->workspace, &(Invocation){table_find("layers")}, &outcome, &error))
        set_problem(view, &error);
    view->is_current = !view->problem && !outcome.job;
    if (outcome.job)
        job_free(outcome.job);
    if (view->is_current && !cJSON_Compare(view->listing, outcome.data, true))
        replace_listing(view, outcome.data);
    else
        cJSON_Delete(outcome.data);
    if (view->is_current)
        take_times(base);
}

static void show_candidates(RowsView *view, size_t row)
{
    const ListedRow *listed = row == NO_ROW ? NULL : &view->rows.items[row];
    const cJSON *explanation = listed ? listed->explanation : NULL;
    size_t running = 0;
    view->shown_row = row;
    view->candidates.count = 0;
    json_each (candidate, optional_get(explanation, "candidates")) {
        const cJSON *configs = optional_get(candidate, "configs");
        bool runs =
            strcmp(data_string(candidate, "kernel"), data_string(listed->layer, "kernel")) == 0;
        running = runs ? view->candidates.count : running;
        if (!cJSON_GetArraySize(configs))
            vector_push(&view->candidates, (RowCandidate){candidate});
        json_each (config, configs) {
            if (runs && strcmp(data_string(config, "configuration"),
                               optional_string(listed->layer, "configuration")) == 0)
                running = view->candidates.count;
            vector_push(&view->candidates, (RowCandidate){candidate, config});
        }
    }
    List *list = &view->view.lists[CANDIDATES_PANE];
    list_restart(list, view->candidates.count);
    if (!view->has_entries)
        rows_view_list_configs(view);
    if (view->candidates.count && !list->filter.length)
        list_select(list, running);
}

// The user's commands come first, and their times must stay true. Probing takes every core.
static bool must_yield(const RowsView *view)
{
    if (times_reader_is_behind(view->view.explorer))
        return true;
    vector_each (job, &view->view.workspace->jobs)
        if (view->is_current || (*job)->type.uses_device || (*job)->type.precedes_command ||
            (*job)->manner.unrecorded)
            return true;
    return false;
}

bool rows_view_update(View *base)
{
    RowsView *view = (RowsView *)base;
    if (view_is_behind(base))
        read_rows(view);
    if (times_table_update(base) && !view->has_entries)
        rows_view_list_configs(view);
    rows_view_set_columns(base);
    size_t row = list_selected(&base->lists[LAYERS_PANE]);
    if (row != view->shown_row)
        show_candidates(view, row);
    if (must_yield(view) || base->explorer->exiting || view->problem)
        return false;
    if (!view->is_current) {
        runner_run(base->explorer, ORIGIN_VIEW, "layers");
        return true;
    }
    if (!rows_view_explains(base) || view->rows.items[row].explanation || view->explain_problem)
        return false;
    view->explained_row = row;
    runner_run(base->explorer, ORIGIN_VIEW, "explain %zu", row + 1);
    return true;
}

static void take_explanation(RowsView *view, const Result *result)
{
    size_t row = view->explained_row;
    view->explained_row = NO_ROW;
    if (row == NO_ROW)
        return;
    if (!result->data) {
        set_text(&view->explain_problem, result->error.message);
        return;
    }
    view->rows.items[row].explanation = cJSON_Duplicate(result->data, true);
    if (row == view->shown_row)
        show_candidates(view, row);
}

bool rows_view_on_result(View *base, const Result *result)
{
    RowsView *view = (RowsView *)base;
    Explorer *explorer = base->explorer;
    layers_show_opened(base, result);
    // These may have probed more configurations.
    if (result_is(result, "kernel configs") || result_is(result, "tune") ||
        result_is(result, "race"))
        forget_explanations(view);
    if (explorer->result_origin != ORIGIN_VIEW)
        return times_on_result(base, result);
    // Other views have queries too.
    bool is_listing = strcmp(result->command->name, "layers") == 0;
    if (result->job || (!is_listing && strcmp(result->command->name, "explain") != 0))
        return false;
    if (result->status == STATUS_INTERRUPTED && explorer->query_was_displaced)
        view->explained_row = NO_ROW;
    else if (!is_listing)
        take_explanation(view, result);
    else if (!result->data)
        set_problem(view, &result->error);
    // Its own failure is no change, after which it would try again.
    if (view->problem)
        base->revision = base->context->revision;
    return true;
}
