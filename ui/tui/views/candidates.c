#include "ui/tui/views/candidates.h"

#include "ui/text/render.h"

#include <string.h>

static void forget_what_if(CandidatesView *view)
{
    if (view->has_what_if)
        what_if_free(&view->what_if);
    view->has_what_if = false;
    view->what_if_row = NO_ROW;
}

void candidates_clear(CandidatesView *view)
{
    forget_what_if(view);
    if (view->layer_name)
        selection_free(&view->selection);
    view->selection = (Selection){0};
    vector_free(&view->rows);
    free(view->layer_name);
    view->layer_name = NULL;
    if (view->list)
        list_restart(view->list, 0);
}

static void add_rows(CandidatesView *view, const Selector *selector)
{
    const Context *context = view->view.context;
    const Choice *chosen = &view->selection.choice;
    vector_each (verdict, &view->selection.verdicts) {
        CandidateRow row = {0};
        if (verdict->kernel == chosen->kernel)
            row.choice = *chosen;
        else if (verdict->usable)
            row.choice = selector_choose_kernel(selector, &view->layer, verdict->kernel);
        row.time_us = times_of_choice(context, view->layer_name, &row.choice);
        vector_push(&view->rows, row);
    }
}

void candidates_show(CandidatesView *view, const Selector *selector, const char *name,
                     const Layer *layer)
{
    bool same =
        view->layer_name && strcmp(view->layer_name, name) == 0 && candidates_selected(view);
    SCOPED char *kernel = same ? xstrdup(candidates_selected(view)->kernel->name) : NULL;
    size_t top = view->list->top;
    candidates_clear(view);
    view->layer_name = xstrdup(name);
    view->device = selector->device;
    view->layer = *layer;
    view->selection = selector_select(selector, layer);
    add_rows(view, selector);
    list_restart(view->list, view->selection.verdicts.count);
    if (kernel) {
        view->list->top = top;
        candidates_select(view, kernel);
    }
}

void candidates_select(CandidatesView *view, const char *kernel)
{
    for (size_t row = 0; row < view->selection.verdicts.count; row++)
        if (strcmp(view->selection.verdicts.items[row].kernel->name, kernel) == 0)
            list_select(view->list, row);
}

const Verdict *candidates_selected(const CandidatesView *view)
{
    size_t row = view->list ? list_selected(view->list) : NO_ROW;
    return row == NO_ROW ? NULL : &view->selection.verdicts.items[row];
}

const CandidateRow *candidates_selected_row(const CandidatesView *view)
{
    return candidates_selected(view) ? &view->rows.items[list_selected(view->list)] : NULL;
}

const WhatIf *candidates_what_if(CandidatesView *view)
{
    const Verdict *verdict = candidates_selected(view);
    if (!verdict || verdict->usable)
        return NULL;
    if (view->what_if_row != list_selected(view->list)) {
        forget_what_if(view);
        view->what_if_row = list_selected(view->list);
        view->has_what_if =
            what_if_find(verdict->kernel, &view->layer, view->device, &view->what_if);
    }
    return view->has_what_if ? &view->what_if : NULL;
}

static void fill_candidate(void *owner, size_t row, Cells *cells)
{
    const CandidatesView *view = owner;
    const Verdict *verdict = &view->selection.verdicts.items[row];
    const Choice *choice = &view->selection.choice;
    bool chosen = verdict->kernel == choice->kernel;
    const CandidateRow *own = &view->rows.items[row];
    double time_us = own->time_us;
    const TopTrial *leader = own->choice.kernel && !chosen && time_us <= 0
                                 ? times_leader(view->view.explorer, &own->choice)
                                 : NULL;
    cells_add(cells, verdict->usable ? STYLE_GOOD : STYLE_BAD, "%s",
              chosen            ? SYMBOL_CHOSEN
              : verdict->usable ? SYMBOL_YES
                                : SYMBOL_NO);
    cells_add(cells, chosen ? STYLE_STRONG : STYLE_PLAIN, "%s", verdict->kernel->name);
    const char *time = time_us > 0 ? render_time(time_us) : "", *dot = *time ? SYMBOL_DOT : "";
    if (chosen)
        cells_add(cells, STYLE_GOOD, "chosen: %s%s%s", source_names.names[choice->source], dot,
                  time);
    else if (leader)
        cells_add(cells, STYLE_PLAIN, "usable, priority %s%s%s with %s",
                  priority_name(verdict->priority), SYMBOL_DOT, render_time(leader->time_us),
                  render_index(leader->index));
    else if (verdict->usable)
        cells_add(cells, STYLE_PLAIN, "usable, priority %s%s%s", priority_name(verdict->priority),
                  dot, time);
    else
        cells_add(cells, STYLE_MUTED, "%s", verdict->reasons.items[0].message);
    if (verdict->reasons.count > 1)
        cells_add(cells, STYLE_MUTED, "+%zu", verdict->reasons.count - 1);
}

void candidates_draw(CandidatesView *view, Rect pane)
{
    SCOPED char *title = view->layer_name ? xasprintf("Candidates for %s", view->layer_name) : NULL;
    view_draw_list(&view->view, (size_t)(view->list - view->view.lists), pane,
                   title ? title : "Candidates",
                   title ? "The catalog has no kernel for this kind of layer." : "");
}

static const Column columns[] = {
    {""}, {"", 24, COLUMN_KEEPS_END}, {"", 16, COLUMN_STRETCHES}, {""}, {0},
};

const ListType candidate_list = {columns, fill_candidate};
