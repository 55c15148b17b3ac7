// The part of candidates.h that gives the candidates what is known of their times.
#include "ui/text/times.h"
#include "ui/tui/views/candidates.h"

#include <math.h>
#include <string.h>

// The chosen kernel shows the time of what it runs, if that has one; any other shows its best.
static void find_time(const CandidatesView *view, const TimeSources *sources, CandidateRow *row)
{
    bool is_chosen = row->choice.kernel == view->selection.choice.kernel;
    timed_row_update(&row->timed, sources);
    const KnownTime *own = timed_row_known(&row->timed, sources->known);
    const KnownTime *best = is_chosen && (row->timed.time.time_us > 0 || (own && own->reason))
                                ? own
                                : timed_row_best(&view->timed, sources->known, row->timed.kernel);
    bool is_own = !best || best == own ||
                  (best->by < TIMED_BY_RACE && row->timed.time.time_us > 0 &&
                   (best->time_us <= 0 || row->timed.time.time_us <= best->time_us));
    row->best = is_own ? row->timed.time : row_time_of(best);
    row->best_index = is_own ? row->timed.index : best->index;
    row->best_is_own = is_own;
    row->status = best && (row->best.time_us <= 0 || is_chosen) ? best->status : TRIAL_OK;
    free(row->failure);
    row->failure = best && row->status != TRIAL_OK ? xstrdup(best->reason) : NULL;
}

static int fastest_first(const void *a, const void *b, void *context)
{
    const CandidatesView *view = context;
    size_t rows[] = {*(const size_t *)a, *(const size_t *)b};
    double first_us = view->rows.items[rows[0]].best.time_us;
    double second_us = view->rows.items[rows[1]].best.time_us;
    first_us = first_us > 0 ? first_us : INFINITY;
    second_us = second_us > 0 ? second_us : INFINITY;
    return first_us != second_us ? (first_us > second_us) - (first_us < second_us)
                                 : (rows[0] > rows[1]) - (rows[0] < rows[1]);
}

static void sort_by_time(CandidatesView *view)
{
    SCOPED VECTOR(size_t) order = {0};
    double fastest_us = INFINITY, slowest_us = 0;
    for (size_t i = 0; i < view->rows.count; i++) {
        const RowTime *best = &view->rows.items[i].best;
        vector_push(&order, i);
        fastest_us = best->time_us > 0 ? fmin(fastest_us, best->time_us) : fastest_us;
        slowest_us = fmax(slowest_us, best->time_us + best->spread_us);
    }
    view->scale_us = bar_scale_us(fastest_us, slowest_us);
    if (order.count)
        qsort_r(order.items, order.count, sizeof *order.items, fastest_first, view);
    list_set_order(view->list, order.items, order.count);
}

void candidates_take_times(CandidatesView *view)
{
    Context *context = view->view.context;
    view->times_changes = context->times->changes;
    if (!view->layer_name)
        return;
    TimeSources sources =
        view->device == context->device ? context_time_sources(context) : (TimeSources){0};
    SCOPED_STRINGS Strings usable = {0};
    timed_row_update(&view->timed, &sources);
    vector_each (row, &view->rows) {
        if (!row->choice.kernel)
            continue;
        strings_add(&usable, row->choice.kernel->name);
        find_time(view, &sources, row);
    }
    view->evidence = evidence_find(&view->timed, sources.known, &usable);
    free(view->evidence_text);
    view->evidence_text = evidence_describe(&view->evidence, display_symbol("×", "x"), time(NULL));
    sort_by_time(view);
}

static void draw_rival(const CandidatesView *view, const CandidateRow *row, Rect *area)
{
    const RowTime *best = &row->best, *chosen = &view->evidence.own;
    SCOPED Text text = {0};
    text_printf(&text, "%s with %s (%s)", render_time(best->time_us), render_index(row->best_index),
                times_origin(best));
    Margin margin = chosen->time_us > 0 ? statistics_margin(best->time_us, best->spread_us,
                                                            chosen->time_us, chosen->spread_us)
                                        : (Margin){0};
    if (margin.is_clear)
        text_printf(&text, ": %s %s than the choice",
                    render_factor(fmax(margin.factor, 1 / margin.factor)),
                    margin.factor > 1 ? "faster" : "slower");
    else if (margin.factor > 0)
        text_append(&text, ": within the noise of the choice");
    draw_field(area, "measured", margin.is_clear && margin.factor > 1 ? STYLE_WARNING : STYLE_PLAIN,
               "%s", text.data);
}

void candidates_draw_evidence(const CandidatesView *view, Rect *area)
{
    const CandidateRow *row = candidates_selected_row(view);
    if (row->choice.kernel != view->selection.choice.kernel) {
        if (row->best.time_us > 0)
            draw_rival(view, row, area);
        else if (row->failure)
            draw_field(area, "failed", STYLE_BAD, "%s", row->failure);
    } else if (view->evidence.fault || view->evidence.margin.factor > 0 ||
               (view->evidence.own.time_us > 0 && !view->device->profile_path)) {
        times_draw_evidence(&view->evidence, view->evidence_text, area);
    }
}
