// The part of times_table.h that says in words what is known of one row.
#include "ui/text/times.h"
#include "ui/tui/views/times_table.h"

const char *times_origin(const RowTime *known)
{
    static const char *const origins[] = {
        [TIMED_BY_TRIAL] = "trial", [TIMED_BY_COMPARISON] = "tuning", [TIMED_BY_BENCH] = "bench",
        [TIMED_BY_RACE] = "race",   [TIMED_BY_CACHE] = "cache",       [TIMED_BY_RUN] = "run",
    };
    SCOPED char *date = evidence_date(known->at, time(NULL));
    return known->at ? render_briefly("%s, %s", origins[known->by], date) : origins[known->by];
}

void times_draw_evidence(const Evidence *evidence, const char *text, Rect *area)
{
    const Margin *margin = &evidence->margin;
    Style style = evidence->fault      ? STYLE_BAD
                  : !margin->is_clear  ? STYLE_PLAIN
                  : margin->factor > 1 ? STYLE_GOOD
                                       : STYLE_WARNING;
    draw_field(area, "measured", style, "%s%s", text,
               evidence->untimed && !evidence->fault ? "; r races them"
               : style == STYLE_WARNING              ? "; t tunes"
                                                     : "");
}

static void draw_headroom(const TimedRow *row, Rect *area)
{
    static const char *const limits[] = {
        [BOUND_ARITHMETIC] = "arithmetic", [BOUND_MEMORY] = "memory", [BOUND_LAUNCH] = "launching"};
    const Headroom *headroom = &row->headroom;
    if (headroom->least_us <= 0)
        return;
    draw_field(area, "headroom", STYLE_PLAIN, "%s to gain: %.0f%% of the roofline, bound by %s%s",
               headroom->gain_us > 0 ? render_time(headroom->gain_us) : "nothing",
               100 * headroom->share, limits[headroom->bound],
               headroom->share <= 1                  ? ""
               : headroom->bound == BOUND_MEMORY     ? " (its data stays in a cache)"
               : headroom->bound == BOUND_ARITHMETIC ? " (it computes less than the definition)"
                                                     : "");
}

void times_draw_row(const TimedRow *row, Rect *area)
{
    const RowTime *time = &row->time;
    const BaselineTime *baseline = &row->baseline;
    draw_headroom(row, area);
    if (time->time_us > 0) {
        SCOPED Text text = {0};
        text_append(&text, render_time(time->time_us));
        if (time->spread_us > 0)
            text_printf(&text, " %s", render_spread(time->time_us, time->spread_us));
        if (row->work.flops > 0)
            text_printf(&text, ", %s", render_rate(row->work.flops / time->time_us / 1e3, 0, ""));
        if (row->work.bytes > 0)
            text_printf(&text, ", %s", render_rate(0, row->work.bytes / time->time_us / 1e3, ""));
        if (row->launches > 1)
            text_printf(&text, ", for each of %s",
                        render_count((int64_t)row->launches, "launch", "launches"));
        draw_field(area, "time", STYLE_PLAIN, "%s (%s)", text.data, times_origin(time));
    }
    if (baseline->time_us > 0)
        draw_field(area, "baseline", STYLE_PLAIN, "%s%s%s", render_time(baseline->time_us),
                   *baseline->kernel ? " with " : "", baseline->kernel);
}
