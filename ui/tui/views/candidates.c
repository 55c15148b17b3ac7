#include "ui/tui/views/candidates.h"

#include "base/number.h"
#include "ui/text/times.h"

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
    vector_each (row, &view->rows) {
        timed_row_free(&row->timed);
        free(row->failure);
    }
    vector_free(&view->rows);
    timed_row_free(&view->timed);
    free(view->evidence_text);
    view->evidence_text = NULL;
    free(view->layer_name);
    view->layer_name = NULL;
    if (view->list)
        list_restart(view->list, 0);
}

// One that is passed over for a wrong result still has a row, which shows that failure.
static Choice rival_choice(Selector selector, const Layer *layer, const Kernel *kernel)
{
    Choice choice = selector_choose_kernel(&selector, layer, kernel);
    selector.ignores_findings = true;
    return choice.kernel ? choice : selector_choose_kernel(&selector, layer, kernel);
}

static void add_rows(CandidatesView *view, const Selector *selector)
{
    const Context *context = view->view.context;
    const Choice *chosen = &view->selection.choice;
    view->timed =
        timed_row_of_choice(view->layer_name, &view->layer, chosen, selector, &context->run_times);
    timed_row_add_variants(&view->timed, &view->layer);
    vector_each (verdict, &view->selection.verdicts) {
        CandidateRow row = {0};
        if (verdict->kernel == chosen->kernel)
            row.choice = *chosen;
        else if (verdict->usable)
            row.choice = rival_choice(*selector, &view->layer, verdict->kernel);
        if (row.choice.kernel)
            row.timed = timed_row_of_choice(view->layer_name, &view->layer, &row.choice, selector,
                                            &context->run_times);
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
    candidates_take_times(view);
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

static void add_times(const CandidatesView *view, const CandidateRow *row, bool chosen,
                      Cells *cells)
{
    const RowTime *best = &row->best;
    if (best->time_us <= 0)
        return;
    SCOPED char *bar =
        render_time_bar(best->time_us, best->spread_us, view->scale_us, view->bar_width);
    cells_add(cells, chosen ? STYLE_STRONG : STYLE_PLAIN, "%s", render_time(best->time_us));
    cells_add(cells, STYLE_MUTED, "%s", render_spread(best->time_us, best->spread_us));
    cells_add(cells, chosen ? STYLE_GOOD : STYLE_ACCENT, "%s", bar);
    cells_add(cells, STYLE_PLAIN, "%s%s", row->best_is_own ? "" : "with ",
              row->best_is_own ? "" : render_index(row->best_index));
    cells_add(cells, STYLE_MUTED, "%s", times_origin(best));
}

static void fill_candidate(void *owner, size_t position, Cells *cells)
{
    const CandidatesView *view = owner;
    const Verdict *verdict = &view->selection.verdicts.items[position];
    const Choice *choice = &view->selection.choice;
    const CandidateRow *row = &view->rows.items[position];
    bool chosen = verdict->kernel == choice->kernel, has_failed = row->status != TRIAL_OK;
    cells_add(cells, verdict->usable ? STYLE_GOOD : STYLE_BAD, "%s",
              chosen            ? SYMBOL_CHOSEN
              : verdict->usable ? SYMBOL_YES
                                : SYMBOL_NO);
    cells_add(cells, chosen ? STYLE_STRONG : STYLE_PLAIN, "%s", verdict->kernel->name);
    const char *failure = has_failed ? render_briefly("%slast run: %s", SYMBOL_DOT,
                                                      trial_status_names.names[row->status])
                                     : "";
    if (chosen)
        cells_add(cells, has_failed ? STYLE_BAD : STYLE_GOOD, "chosen: %s%s",
                  source_names.names[choice->source], failure);
    else if (verdict->usable)
        cells_add(cells, has_failed ? STYLE_WARNING : STYLE_PLAIN, "usable, priority %s%s",
                  priority_name(verdict->priority), failure);
    else
        cells_add(cells, STYLE_MUTED, "%s", verdict->reasons.items[0].message);
    if (view->scale_us > 0 && row->best.time_us <= 0)
        cells_span(cells);
    if (verdict->reasons.count > 1)
        cells_add(cells, STYLE_MUTED, "+%zu", verdict->reasons.count - 1);
    add_times(view, row, chosen, cells);
}

static const Column columns[] = {
    {""}, {"", 24, COLUMN_KEEPS_END}, {"", 16, COLUMN_STRETCHES}, {""}, {0},
};

static const Column timed_columns[] = {
    {""},
    {"", 18, COLUMN_KEEPS_END},
    {"", 16},
    {"", 0, COLUMN_RIGHT},
    {"", 0, COLUMN_RIGHT | COLUMN_OPTIONAL},
    {""},
    {""},
    {"", 0, COLUMN_OPTIONAL},
    {0},
};

const ListType candidate_list = {columns, fill_candidate};
static const ListType timed_candidate_list = {timed_columns, fill_candidate};

void candidates_draw(CandidatesView *view, Rect pane)
{
    enum { OTHER_COLUMNS = 100, LEAST_BAR = 12, LARGEST_BAR = 64 };
    if (view->times_changes != view->view.context->times->changes)
        candidates_take_times(view);
    const ListType *type = view->scale_us > 0 ? &timed_candidate_list : &candidate_list;
    int bar_width = (int)clamp_i64(pane.width - OTHER_COLUMNS, LEAST_BAR, LARGEST_BAR);
    if (type != view->list->type || bar_width != view->bar_width)
        list_forget_widths(view->list);
    view->list->type = type;
    view->bar_width = bar_width;
    SCOPED char *title = view->layer_name ? xasprintf("Candidates for %s", view->layer_name) : NULL;
    view_draw_list(&view->view, (size_t)(view->list - view->view.lists), pane,
                   title ? title : "Candidates",
                   title ? "The catalog has no kernel for this kind of layer." : "");
}
