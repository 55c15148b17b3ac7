// The lines above and below the views.

#include "base/number.h"
#include "context/cache/caches.h"
#include "ui/text/render.h"
#include "ui/tui/explorer.h"
#include "ui/tui/widgets/prompt.h"

#include <stdio.h>
#include <string.h>

enum { MESSAGE_MOST_LINES = 4, HINT_KEYS = 10, LEAST_ECHO = 24 };
enum { WIDE_SCREEN = 110, VERY_WIDE_SCREEN = 150 };

static void add_button(Explorer *explorer, int start, const Pen *pen, const char *key)
{
    Button button = {{start, pen->y, pen->x - start, 1}};
    snprintf(button.key, sizeof button.key, "%.*s", (int)strcspn(key, " "), key);
    vector_push(&explorer->buttons, button);
}

void bars_draw_button(Explorer *explorer, Pen *pen, const char *key, const char *label)
{
    int start = pen->x;
    pen_printf(pen, STYLE_TITLE, "%.*s", (int)strcspn(key, " "), key);
    pen_printf(pen, STYLE_PLAIN, " %s", label);
    add_button(explorer, start, pen, key);
    pen_repeat(pen, STYLE_PLAIN, 2, " ");
}

static void append_context(const Workspace *workspace, bool wide, Text *text)
{
    const Draft *draft = open_caches_peek(workspace->context);
    if (workspace->context->catalog_id != CATALOG_BUILTIN)
        text_append(text, context_catalog_name(workspace->context));
    if (workspace->context->device) {
        text_separate(text, SYMBOL_DOT);
        text_append(text, workspace->context->device->name);
    }
    if (wide && draft) {
        text_separate(text, SYMBOL_DOT);
        text_append(text, basename(draft_path(draft)));
    }
}

void bars_draw_header(Explorer *explorer, Rect line)
{
    Pen pen = pen_next_line(&line);
    pen_write(&pen, STYLE_TITLE, " tunescope ");
    for (ViewId id = 0; id < VIEW_COUNT; id++) {
        bool current = id == explorer->current;
        char key[] = {(char)('1' + id), '\0'};
        int start = pen.x;
        pen_printf(&pen, current ? STYLE_SELECTED : STYLE_MUTED, "%c%s ", current ? '[' : ' ', key);
        pen_printf(&pen, current ? STYLE_SELECTED : STYLE_PLAIN, "%s%s%c",
                   explorer->views[id]->type->name, view_has_unsaved(explorer, id) ? "*" : "",
                   current ? ']' : ' ');
        add_button(explorer, start, &pen, key);
    }
    SCOPED Text context = {0};
    append_context(explorer->workspace, line.width >= WIDE_SCREEN, &context);
    pen_cell(&pen, STYLE_MUTED, 1, 0, "");
    pen_cell(&pen, STYLE_MUTED, pen.end - pen.x - 1, COLUMN_RIGHT, text_view(&context));
}

// At the right end of the pen's line, which it shortens.
static void draw_progress(const Workspace *workspace, Pen *line, bool with_label)
{
    const Job *job = *vector_last(&workspace->jobs);
    Progress progress = task_progress(job->task);
    int bar = progress.fraction < 0 ? 0 : line->end >= WIDE_SCREEN ? 20 : 10;
    const char *name = with_label && *progress.label ? progress.label : job->command->name;
    SCOPED char *tail = task_cancelled(job->task) ? xstrdup("stopping")
                        : progress.seconds_left >= 0
                            ? xasprintf("%s left", render_clock(progress.seconds_left))
                        : progress.fraction >= 0 ? xasprintf("%.0f%%", 100 * progress.fraction)
                                                 : xstrdup("running");
    int name_width = (int)min_i64(draw_width(name), line->end / 3);
    Pen pen = {line->end - name_width - bar - draw_width(tail) - 4, line->y, line->end};
    line->end = pen.x;
    pen.x++;
    pen_cell(&pen, STYLE_PLAIN, name_width, 0, name);
    pen.x++;
    pen_bar(&pen, STYLE_ACCENT, bar, progress.fraction, true);
    pen_printf(&pen, STYLE_PLAIN, "%s%s", bar ? " " : "", tail);
}

static void draw_long_message(const Explorer *explorer, Rect area)
{
    SCOPED_STRINGS Strings lines = {0};
    display_wrap(text_view(&explorer->message), rect_inside(area).width, &lines);
    Rect pane = rect_cut_bottom(&area, (int)min_i64((int64_t)lines.count, MESSAGE_MOST_LINES) + 1);
    draw_clear(pane);
    Pen rule = pen_next_line(&pane);
    pen_repeat(&rule, STYLE_MUTED, pane.width, display_symbol("─", "-"));
    pane = (Rect){pane.x + 1, pane.y, pane.width - 4, pane.height};
    draw_paragraph(&pane, explorer->message_style, text_view(&explorer->message));
}

void bars_draw_status(const Explorer *explorer, Rect area)
{
    Rect line = rect_cut_bottom(&area, 1);
    Pen pen = pen_next_line(&line);
    const char *echo = text_view(&explorer->echo), *message = text_view(&explorer->message);
    if (explorer->typed_ahead.count && !*message)
        message = "your keys wait; Ctrl-c cancels";
    if (explorer->workspace->jobs.count)
        draw_progress(explorer->workspace, &pen, line.width >= WIDE_SCREEN || !*message);
    pen.x++;
    // A long command is cut to make room for a short message.
    int echo_width = (int)min_i64(draw_width(echo), pen.end - pen.x - 1);
    int spare = pen.end - pen.x - draw_width(message) - 3;
    if (*message && spare >= LEAST_ECHO)
        echo_width = (int)min_i64(echo_width, spare);
    if (*echo) {
        pen_write(&pen, STYLE_ACCENT, ":");
        pen_cell(&pen, STYLE_ACCENT, echo_width, 0, echo);
    } else if (!*message && explorer->keys_pressed < HINT_KEYS)
        pen_write(&pen, STYLE_MUTED,
                  "Arrows move, 1-5 change the view, / filters and : takes a command");
    pen.x += *echo ? 2 : 0;
    if (!*message)
        return;
    if (!strchr(message, '\n') && draw_width(message) <= pen.end - pen.x)
        pen_write(&pen, explorer->message_style, message);
    else
        draw_long_message(explorer, area);
}

static int button_width(const Action *action)
{
    return (int)strcspn(action->keys, " ") + draw_width(action->label) + 3;
}

static bool is_on_key_bar(const Explorer *explorer, const Action *action)
{
    const char *missing;
    SCOPED char *key = xstrndup(action->keys, strcspn(action->keys, " "));
    return action->label && actions_find(explorer, key, &missing) == action;
}

// Of the shared keys, the lesser ones give way to the view's own.
static bool has_room_for(const Explorer *explorer, const Action *action, int width)
{
    if (strchr("MW", action->keys[0]))
        return width >= VERY_WIDE_SCREEN && !explorer->overlays.count &&
               explorer->current == VIEW_LAYERS;
    return !strchr("/:", action->keys[0]) || width >= WIDE_SCREEN || explorer->overlays.count;
}

// The view's own keys fill the left as far as there is room; the shared ones keep the right.
void bars_draw_keys(Explorer *explorer, Rect line)
{
    ActionGroup groups[MAX_ACTION_GROUPS];
    size_t count = actions_in_force(explorer, groups);
    SCOPED VECTOR(const Action *) shared = {0};
    Pen left = pen_next_line(&line), right = {left.end + 1, left.y, left.end};
    for (size_t i = 1; i < count; i++) {
        for (const Action *action = groups[i].actions; action->keys; action++) {
            if (is_on_key_bar(explorer, action) && has_room_for(explorer, action, line.width)) {
                vector_push(&shared, action);
                right.x -= button_width(action);
            }
        }
    }
    left.x++;
    for (const Action *action = groups[0].actions; action->keys; action++)
        if (is_on_key_bar(explorer, action) && left.x + button_width(action) <= right.x)
            bars_draw_button(explorer, &left, action->keys, action->label);
    vector_each (action, &shared)
        bars_draw_button(explorer, &right, (*action)->keys, (*action)->label);
}

static const Command *command_being_typed(void)
{
    SCOPED_WITH(statements_free) Statements statements = {0};
    words_split(prompt_text(), &statements);
    const Strings *words = statements.count ? &vector_last(&statements)->words : NULL;
    size_t first, last;
    return words ? parse_find_command(words, &first, &last) : NULL;
}

void bars_draw_prompt_hint(const Explorer *explorer, Rect line)
{
    Pen pen = pen_next_line(&line);
    const Command *command = prompt_kind() == PROMPT_COMMAND ? command_being_typed() : NULL;
    if (prompt_paste_was_cut()) {
        pen_printf(&pen, STYLE_BAD, " The paste was cut at %d KiB. Edit the line, or Esc cancels",
                   LONGEST_PASTE_KIB);
    } else if (command) {
        pen_printf(&pen, STYLE_ACCENT, " %s %s", command->name, command->arguments);
        pen_printf(&pen, STYLE_MUTED, "  %s", command->summary);
    } else if (prompt_kind() == PROMPT_COMMAND) {
        pen_write(&pen, STYLE_MUTED, " Tab completes, Up recalls, Ctrl-r searches, Esc cancels");
    } else {
        const char *hint = view_focused_list(explorer_top(explorer))->type->own_filter;
        pen_printf(&pen, STYLE_MUTED, " %s; Enter keeps, Esc clears",
                   hint ? hint : "Words that a row must have");
    }
}
