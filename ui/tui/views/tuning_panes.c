#include "ui/tui/views/tuning.h"

#include "base/number.h"
#include "context/times/evidence.h"
#include "ui/text/times.h"

#include <string.h>

void tuning_draw_progress(const TuneProgress *progress, Rect line)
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
               paused                    ? "paused"
               : ended && progress->stop ? "stopped"
                                         : tuning_phase_names.names[progress->phase]);
    pen_bar(&pen, style, line.width - 58, ended ? 1 : progress->fraction, true);
    pen_write(&pen, STYLE_PLAIN, figures);
}

void tuning_draw_importance(const ItemProgress *item, Rect pane)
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

void tuning_draw_past(const TuneProgress *progress, Rect line)
{
    int64_t trials = 0;
    time_t latest = 0;
    double default_us = 0, best_us = 0;
    vector_each (item, &progress->items) {
        trials += (int64_t)item->points.count;
        latest = item->tuned_at > latest ? item->tuned_at : latest;
        if (item_progress_margin(item).factor <= 0)
            continue;
        default_us += (double)item->names.count * item->default_time_us;
        best_us += (double)item->names.count * item_progress_best(item)->latest_us;
    }
    SCOPED char *date = evidence_date(latest, time(NULL));
    Pen pen = pen_next_line(&line);
    pen_printf(&pen, STYLE_STRONG, " last tuned %s", date);
    pen_printf(&pen, STYLE_PLAIN, "%s%s", SYMBOL_DOT, render_count(trials, "trial", "trials"));
    if (best_us > 0)
        pen_printf(&pen, STYLE_PLAIN, "%s%s %s %s in all, %s", SYMBOL_DOT, render_time(default_us),
                   display_symbol("→", "->"), render_time(best_us),
                   render_factor(default_us / best_us));
}

char *tuning_leaders_title(const ItemProgress *item)
{
    Margin margin = item ? item_progress_margin(item) : (Margin){0};
    if (margin.factor <= 0)
        return xstrdup("Leaders");
    if (item_progress_best(item)->latest_us == item->default_time_us)
        return xasprintf("Leaders%snothing beats the default's %s", SYMBOL_DOT,
                         render_time(item->default_time_us));
    return xasprintf("Leaders%sdefault %s %s %s: %s, %s the noise of %.0f%%", SYMBOL_DOT,
                     render_time(item->default_time_us), display_symbol("→", "->"),
                     render_time(item_progress_best(item)->latest_us), render_factor(margin.factor),
                     margin.is_clear ? "beyond" : "within", 100 * margin.noise);
}
