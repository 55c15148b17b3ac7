// The part of tuning.h that follows this session's tuning, or asks for those of the journal.
#include "ui/text/data.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/layers.h"
#include "ui/tui/views/tuning.h"

bool tuning_shows_past(const View *view)
{
    return !view->workspace->tuning || ((const TuningView *)view)->wants_past;
}

const TuneProgress *tuning_progress(const View *view)
{
    const TuneProgress *past = view->workspace->past_tuning;
    if (!tuning_shows_past(view))
        return view->workspace->tuning;
    return past && past->items.count && !((const TuningView *)view)->past_problem ? past : NULL;
}

const ItemProgress *tuning_selected_item(const View *view)
{
    size_t row = list_selected(&view->lists[ITEMS]);
    return tuning_progress(view) && row < tuning_progress(view)->items.count
               ? &tuning_progress(view)->items.items[row]
               : NULL;
}

void tuning_set_rows(View *view)
{
    TuningView *tuning = (TuningView *)view;
    list_set_rows(&view->lists[ITEMS],
                  tuning_progress(view) ? tuning_progress(view)->items.count : 0);
    const ItemProgress *item = tuning_selected_item(view);
    bool same = tuning->shown_item == list_selected(&view->lists[ITEMS]);
    tuning->shown_item = list_selected(&view->lists[ITEMS]);
    (same ? list_set_rows : list_restart)(&view->lists[LEADERS], item ? item->leaders.count : 0);
    (same ? list_set_rows : list_restart)(&view->lists[FAILURES], item ? item->failures.count : 0);
}

// Only one view's query runs at a time.
void tuning_ask_for_past(TuningView *tuning)
{
    View *view = &tuning->view;
    tuning->past_is_current &= tuning->times_changes == view->context->times->changes;
    if (tuning->past_is_current || tuning->past_is_asked || explorer_is_starting(view->explorer) ||
        view->explorer->exiting)
        return;
    vector_each (job, &view->workspace->jobs)
        if ((*job)->manner.unrecorded)
            return;
    tuning->past_is_current = !explorer_device(view->explorer, IGNORE_ERROR);
    if (tuning->past_is_current || times_reader_is_behind(view->explorer))
        return;
    tuning->times_changes = view->context->times->changes;
    tuning->past_is_current = tuning->past_is_asked = true;
    runner_run(view->explorer, ORIGIN_VIEW, "tune history");
}

// It starts on the layer that is selected in Layers.
void tuning_take_past(TuningView *tuning, const Result *result)
{
    View *view = &tuning->view;
    const RowTable *table = &view->explorer->times.table;
    size_t row = list_selected(&view->explorer->views[VIEW_LAYERS]->lists[LAYERS_PANE]);
    bool is_first = !view->lists[ITEMS].rows;
    tuning->past_is_asked = false;
    free(tuning->past_problem);
    const cJSON *note = cJSON_GetArrayItem(optional_get(result->data, "notes"), 0);
    bool is_outdated = result->status == STATUS_NO && data_integer(result->data, "outdated");
    tuning->past_problem =
        result->status == STATUS_ERROR ? xstrdup(result->error.message)
        : is_outdated ? xasprintf("%s\nPress T to tune every layer again.", note->valuestring)
                      : NULL;
    tuning_set_rows(view);
    if (!is_first || !tuning_shows_past(view) || !tuning_progress(view) ||
        row >= table->rows.count || !table->rows.items[row].name)
        return;
    vector_each (item, &tuning_progress(view)->items)
        if (strings_contain(&item->names, table->rows.items[row].name))
            list_select(&view->lists[ITEMS], (size_t)(item - tuning_progress(view)->items.items));
    tuning_set_rows(view);
}

void tuning_toggle_past(View *view)
{
    TuningView *tuning = (TuningView *)view;
    tuning->wants_past = !tuning->wants_past;
    list_restart(&view->lists[ITEMS], 0);
    if (tuning->wants_past)
        explorer_echo(view->explorer, "tune history");
    tuning_set_rows(view);
}
