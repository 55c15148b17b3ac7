#include "ui/tui/explorer.h"

Explorer *explorer_new(Workspace *workspace)
{
    static const ViewType *const types[VIEW_COUNT] = {&devices_view, &layers_view, &tuning_view,
                                                      &cache_view, &merge_view};
    Explorer *explorer = xmalloc(sizeof *explorer);
    *explorer = (Explorer){.workspace = workspace, .current = VIEW_LAYERS, .previous = VIEW_LAYERS};
    workspace->context->times->read_by_front = true;
    for (int id = 0; id < VIEW_COUNT; id++)
        explorer->views[id] = view_new(types[id], explorer);
    explorer->hidden_layers = view_new(&rows_view, explorer);
    explorer_follow_rows(explorer);
    return explorer;
}

void explorer_follow_rows(Explorer *explorer)
{
    View *shown = explorer->views[VIEW_LAYERS];
    if ((shown->type == &rows_view) == (rows_operations(explorer->workspace) != NULL))
        return;
    explorer->views[VIEW_LAYERS] = explorer->hidden_layers;
    explorer->hidden_layers = shown;
    explorer->views[VIEW_LAYERS]->type->restart(explorer->views[VIEW_LAYERS]);
}

void explorer_free(Explorer *explorer)
{
    while (explorer->overlays.count)
        explorer_close_overlay(explorer);
    while (explorer->questions.count)
        explorer_close_question(explorer);
    for (int id = 0; id < VIEW_COUNT; id++)
        view_free(explorer->views[id]);
    view_free(explorer->hidden_layers);
    times_reader_stop(&explorer->reader);
    row_table_clear(&explorer->times.table);
    vector_each (pending, &explorer->lines)
        statements_free(&pending->statements);
    vector_free(&explorer->lines);
    vector_free(&explorer->overlays);
    vector_free(&explorer->questions);
    vector_free(&explorer->buttons);
    vector_free(&explorer->typed_ahead);
    text_free(&explorer->held_line);
    text_free(&explorer->echo);
    text_free(&explorer->message);
    text_free(&explorer->start_errors);
    free(explorer->output_title);
    free(explorer->output);
    vector_free(&explorer->outputs);
    free(explorer);
}

View *explorer_top(const Explorer *explorer)
{
    return explorer->overlays.count ? *vector_last(&explorer->overlays)
                                    : explorer->views[explorer->current];
}

bool explorer_update(Explorer *explorer)
{
    bool more = view_update(explorer->views[explorer->current]);
    vector_each (overlay, &explorer->overlays)
        more |= view_update(*overlay);
    return more;
}

void explorer_show(Explorer *explorer, ViewId view)
{
    while (explorer->overlays.count)
        explorer_close_overlay(explorer);
    if (view != explorer->current)
        explorer->previous = explorer->current;
    explorer->current = view;
}

View *explorer_open_overlay(Explorer *explorer, const ViewType *type)
{
    if (explorer_top(explorer)->type == type)
        explorer_close_overlay(explorer);
    View *view = view_new(type, explorer);
    vector_push(&explorer->overlays, view);
    return view;
}

void explorer_close_overlay(Explorer *explorer)
{
    view_free(explorer->overlays.items[--explorer->overlays.count]);
}

void explorer_say(Explorer *explorer, Style style, const char *format, ...)
{
    text_clear(&explorer->message);
    explorer->message_style = style;
    text_printf_arguments(&explorer->message, format);
}

void explorer_echo(Explorer *explorer, const char *command)
{
    text_clear(&explorer->message);
    text_clear(&explorer->echo);
    text_append(&explorer->echo, command);
}

void explorer_ask(Explorer *explorer, const char *title, char *text, const Answer *answers)
{
    vector_push(&explorer->questions, (Question){title, text, answers});
}

void explorer_close_question(Explorer *explorer)
{
    free(explorer->questions.items[--explorer->questions.count].text);
}

bool explorer_is_starting(const Explorer *explorer)
{
    vector_each (pending, &explorer->lines)
        if (pending->origin == ORIGIN_START)
            return true;
    return false;
}

const Device *explorer_device(Explorer *explorer, Error *error)
{
    Workspace *workspace = explorer->workspace;
    bool starting = explorer_is_starting(explorer);
    if (!starting && (workspace->context->device || workspace->context->devices_listed))
        return context_device(workspace->context, error);
    error_set(error, ERROR_DEVICE,
              starting ? "Loading" : "The devices aren't listed; press 1, then r, to list them.");
    return NULL;
}
