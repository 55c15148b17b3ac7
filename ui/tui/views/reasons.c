// The pane that explains the selected candidate: why it is chosen, or each check that it fails.
#include "ui/tui/views/candidates.h"

#include "base/number.h"
#include "layer/spec.h"
#include "ui/tui/views/panes.h"

#include <string.h>

static void draw_usable(const CandidatesView *view, const Verdict *verdict, Rect area)
{
    const Choice *choice = &view->selection.choice;
    const Kernel *kernel = verdict->kernel;
    bool chosen = kernel == choice->kernel;
    const Choice *own = &candidates_selected_row(view)->choice;
    SCOPED char *config = config_describe(kernel, &own->config);
    SCOPED char *spec = spec_format(&own->layer);
    candidates_draw_evidence(view, &area);
    if (chosen || !choice->kernel)
        draw_field(&area, "because", STYLE_PLAIN, "%s", view->selection.why);
    else
        draw_field(&area, "instead", STYLE_PLAIN, "%s is chosen: %s", choice->kernel->name,
                   view->selection.why);
    vector_each (note, &view->selection.notes)
        draw_field(&area, "note", STYLE_WARNING, "%s", *note);
    if (chosen)
        times_draw_row(&view->timed, &area);
    if (chosen && view->timed.time.time_us <= 0 && !view->evidence.fault &&
        !view->device->profile_path && !kernel->key_only && kernel->source)
        draw_field(&area, "time", STYLE_MUTED, "not known; b times the layer, and B all of them");
    draw_field(&area, "layer", STYLE_PLAIN, "%s", spec);
    draw_field(&area, "tunables", STYLE_PLAIN, "%s", config);
    draw_field(&area, "kernel", STYLE_PLAIN, "%s", kernel->summary ? kernel->summary : "");
}

// NULL when there is none. The caller frees it.
static char *what_if_in_words(CandidatesView *view)
{
    const WhatIf *what_if = candidates_what_if(view);
    if (!what_if)
        return NULL;
    SCOPED char *description = what_if_describe(what_if);
    // Nothing but the deny list is in its way.
    if (!*description)
        return xstrdup("usable once it is allowed, which d does");
    if (*what_if->maths_changes)
        return xasprintf("only for other maths, with: %s", description);
    return xasprintf("usable with: %s%s", description,
                     *what_if->layer_changes ? "  (same result; y applies it)" : "");
}

static int wrapped_lines(const char *text, int width)
{
    SCOPED_STRINGS Strings lines = {0};
    display_wrap(text, (int)max_i64(width, 1), &lines);
    return (int)lines.count;
}

static void draw_what_if(CandidatesView *view, Rect *area)
{
    SCOPED char *text = what_if_in_words(view);
    if (!text)
        return;
    Rect strip = rect_cut_bottom(area, (int)min_i64(wrapped_lines(text, area->width), 2));
    draw_paragraph(&strip, *view->what_if.maths_changes ? STYLE_WARNING : STYLE_GOOD, text);
}

// A constraint's sentence says more than its expression. The values that end it are shown apart.
static char *supported_in_words(const Reason *reason)
{
    SCOPED char *values = xasprintf(" (%s)", reason->layer_has);
    bool has_sentence =
        reason->check == CHECK_CONSTRAINT && text_ends_with(reason->message, values);
    size_t length = strlen(reason->message) - strlen(values);
    return has_sentence ? xstrndup(reason->message, length)
                        : xasprintf("%s %s", reason->check < KEY_PART_COUNT ? "supports" : "needs",
                                    reason->kernel_supports);
}

// Other failures concern no value of the layer, and then their message takes both columns.
static bool compares_values(const Reason *reason)
{
    return *reason->layer_has && strcmp(reason->layer_has, "-") != 0 &&
           strcmp(reason->kernel_supports, "-") != 0 && reason->check != KEY_CAPABILITIES &&
           reason->check != CHECK_RESOURCES;
}

static void draw_reason(const Reason *reason, Rect *area, int check_width, int has_width)
{
    Rect supports = *area;
    Rect check = rect_cut_left(&supports, check_width);
    Pen pen = pen_next_line(&check);
    pen.end--;
    pen_write(&pen, STYLE_BAD, SYMBOL_NO);
    pen_printf(&pen, STYLE_PLAIN, " %s", check_names.names[reason->check]);
    bool compares = compares_values(reason);
    Rect has = rect_cut_left(&supports, compares ? has_width : 0);
    rect_cut_left(&supports, compares ? COLUMN_GAP : 0);
    draw_paragraph(&has, STYLE_WARNING, compares ? reason->layer_has : "");
    SCOPED char *wanted = compares ? supported_in_words(reason) : xstrdup(reason->message);
    draw_paragraph(&supports, STYLE_PLAIN, wanted);
    rect_cut_top(area, area->height - (int)min_i64(has.height, supports.height));
}

static void draw_failed_checks(const Reasons *reasons, Rect area)
{
    int check_width = 0, has_width = draw_width("layer has");
    vector_each (reason, reasons) {
        check_width = (int)max_i64(check_width,
                                   draw_width(check_names.names[reason->check]) + 2 + COLUMN_GAP);
        if (compares_values(reason))
            has_width = (int)max_i64(has_width, draw_width(reason->layer_has));
    }
    has_width = (int)min_i64(has_width, (area.width - check_width) / 2);
    Pen pen = pen_next_line(&area);
    pen_cell(&pen, STYLE_MUTED, check_width, 0, "  check");
    pen_cell(&pen, STYLE_MUTED, has_width + COLUMN_GAP, 0, "layer has");
    pen_write(&pen, STYLE_MUTED, "but the kernel");
    for (size_t i = 0; i < reasons->count && area.height; i++) {
        int after = (int)(reasons->count - i - 1);
        if (area.height == 1 && after) {
            pen = pen_next_line(&area);
            pen_printf(&pen, STYLE_MUTED, "  and %d more; Enter shows them all", after + 1);
            return;
        }
        // Each later check keeps a line of its own.
        Rect room = area;
        room.height = (int)max_i64(area.height - after, 1);
        int height = room.height;
        draw_reason(&reasons->items[i], &room, check_width, has_width);
        rect_cut_top(&area, height - room.height);
    }
}

static char *title_of(const CandidatesView *view, const Verdict *verdict)
{
    bool chosen = verdict->kernel == view->selection.choice.kernel;
    return xasprintf(chosen            ? "Why %s"
                     : verdict->usable ? "%s is usable"
                                       : "Why not %s",
                     verdict->kernel->name);
}

void reasons_draw(CandidatesView *view, Rect pane)
{
    const Verdict *verdict = candidates_selected(view);
    SCOPED char *title = verdict ? title_of(view, verdict) : xstrdup("Why");
    Rect area = draw_frame(pane, title, NULL, false);
    if (verdict && verdict->usable) {
        draw_usable(view, verdict, area);
    } else if (verdict) {
        area.height = (int)min_i64(area.height, 3 * (int64_t)verdict->reasons.count + 3);
        draw_what_if(view, &area);
        draw_failed_checks(&verdict->reasons, area);
    } else if (view->layer_name) {
        draw_paragraph(&area, STYLE_PLAIN, view->selection.why);
    }
}

void reasons_open(View *base)
{
    CandidatesView *view = (CandidatesView *)base;
    const Verdict *verdict = candidates_selected(view);
    const Kernel *chosen = view->selection.choice.kernel;
    SCOPED char *title = title_of(view, verdict), *spec = spec_format(&verdict->layer);
    SCOPED char *what_if = what_if_in_words(view);
    SCOPED Text text = {0};
    vector_each (reason, &verdict->reasons)
        text_printf(&text, "%s %s: %s\n", SYMBOL_NO, check_names.names[reason->check],
                    reason->message);
    if (what_if)
        text_printf(&text, "%s\n", what_if);
    if (verdict->usable && chosen != verdict->kernel)
        text_printf(&text, "It passes every check, and has priority %s.\n",
                    priority_name(verdict->priority));
    if (chosen == verdict->kernel)
        text_printf(&text, "Measured: %s.\n", view->evidence_text);
    text_separate(&text, "\n");
    text_printf(&text, "%s is chosen: %s\n\n%s\n", chosen ? chosen->name : "Nothing",
                view->selection.why, spec);
    text_append(&text, verdict->kernel->summary ? verdict->kernel->summary : "");
    pager_open(base->explorer, title, text_view(&text));
}

void reasons_confirm_what_if(View *base)
{
    CandidatesView *view = (CandidatesView *)base;
    const WhatIf *what_if = candidates_what_if(view);
    SCOPED char *name = words_quote(view->layer_name), *before = spec_format(&view->layer);
    SCOPED char *line = xasprintf("layer set %s %s", name, what_if->layer_changes);
    SCOPED char *after = spec_format(&what_if->layer);
    confirm_line(base->explorer, "Change what the layer computes?",
                 xasprintf("With %s, %s gives other results%s.\n\nnow:  %s\nthen: %s",
                           what_if->maths_changes, view->layer_name,
                           base->context->model ? ", and the model can't run it" : "", before,
                           after),
                 line);
}
