// Sends each key to what has the keyboard: a question, the prompt or the top view.

#include "base/clock.h"
#include "ui/line_editor.h"
#include "ui/tui/explorer.h"
#include "ui/tui/terminal/terminal.h"
#include "ui/tui/widgets/prompt.h"

#include <stdio.h>
#include <string.h>

enum { WHEEL_ROWS = 3 };
#define QUICK_OPEN_SECONDS 1.0

static bool is_named(const Key *key, const char *name)
{
    return strcmp(key->name, name) == 0;
}

static void press_in_question(Explorer *explorer, const Key *key)
{
    const Answer *answer = vector_last(&explorer->questions)->answers;
    while (answer->key && !is_named(key, answer->key))
        answer++;
    if (!answer->key && !is_named(key, "Esc") && !is_named(key, "Ctrl-c"))
        return;
    explorer_close_question(explorer);
    if (answer->run)
        answer->run(explorer);
    if (answer->command)
        runner_run(explorer, ORIGIN_KEY, "%s", answer->command);
    if (!answer->key)
        explorer->exit_status = STATUS_OK;
}

static void press_in_filter(Explorer *explorer, const Key *key)
{
    List *list = view_focused_list(explorer_top(explorer));
    if (is_named(key, "Up") || is_named(key, "Down")) {
        list_move(list, is_named(key, "Up") ? -1 : 1);
        return;
    }
    SCOPED char *line = prompt_press(key);
    list_set_filter(list, line ? line : prompt_kind() == PROMPT_CLOSED ? "" : prompt_text());
}

static void press_in_command(Explorer *explorer, const Key *key)
{
    SCOPED char *line = prompt_press(key);
    if (line && *text_trim(line)) {
        line_editor_remember(text_trim(line));
        confirm_and_run(explorer, text_trim(line));
    }
}

static void press_in_view(Explorer *explorer, const Key *key)
{
    const char *missing;
    const Action *action = actions_find(explorer, key->name, &missing);
    text_clear(&explorer->message);
    explorer->key = key;
    if (action)
        actions_perform(explorer, action);
    else if (missing)
        explorer_say(explorer, STYLE_WARNING, "%s", missing);
}

// Nothing is done unseen, and a half-typed line waits for more room.
static void press_in_small_terminal(Explorer *explorer, const Key *key)
{
    if (is_named(key, "q") || is_named(key, "Ctrl-c")) {
        prompt_close();
        runner_run(explorer, ORIGIN_KEY, "quit");
    }
}

static void press(Explorer *explorer, const Key *key)
{
    if (is_named(key, "Ctrl-z"))
        terminal_suspend();
    else if (is_named(key, "Ctrl-l"))
        terminal_repaint();
    else if (explorer->too_small && !explorer->questions.count)
        press_in_small_terminal(explorer, key);
    else if (prompt_kind() == PROMPT_FILTER)
        press_in_filter(explorer, key);
    else if (prompt_kind() == PROMPT_COMMAND)
        press_in_command(explorer, key);
    else if (explorer->questions.count)
        press_in_question(explorer, key);
    else
        press_in_view(explorer, key);
}

static void press_by_name(Explorer *explorer, const char *name)
{
    Key key = {0};
    snprintf(key.name, sizeof key.name, "%s", name);
    press(explorer, &key);
}

static void use_mouse(Explorer *explorer, const Key *key)
{
    bool click = is_named(key, "Click");
    if (prompt_kind() != PROMPT_CLOSED || explorer->too_small)
        return;
    vector_each (button, &explorer->buttons) {
        if (click && rect_contains(button->area, key->x, key->y)) {
            press_by_name(explorer, button->key);
            return;
        }
    }
    View *view = explorer_top(explorer);
    for (size_t i = 0; i < view->list_count && !explorer->questions.count; i++) {
        List *list = &view->lists[i];
        if (!rect_contains(list->pane, key->x, key->y))
            continue;
        bool had_focus = view->focus == i;
        view->focus = i;
        if (!click)
            list_move(list, is_named(key, "WheelUp") ? -WHEEL_ROWS : WHEEL_ROWS);
        else if (list_click(list, key->y) && had_focus)
            press_by_name(explorer, "Enter");
        return;
    }
}

// Text is accepted at the prompt, and after a key that opens it.
static bool is_stray_text(const Explorer *explorer, const Key *key)
{
    if (prompt_kind() != PROMPT_CLOSED)
        return false;
    if (key->pasted || !input_looks_pasted(key, key->together))
        return key->pasted;
    const char *missing;
    const Action *action = actions_find(explorer, key->name, &missing);
    return explorer->questions.count || !action || !action->asks;
}

// A key that follows `:open FILE` is meant for that file. If opening takes long, the explorer
// answers the keys that don't depend on it.
static bool must_wait(const Explorer *explorer, const Key *key)
{
    const CommandLine *opening = runner_opening(explorer);
    if (explorer->questions.count || explorer->too_small)
        return false;
    if (!opening)
        return explorer_top(explorer)->waits && prompt_kind() == PROMPT_CLOSED &&
               !is_named(key, "Esc") && !is_named(key, "q");
    if (clock_now() < opening->started + QUICK_OPEN_SECONDS)
        return true;
    return prompt_kind() != PROMPT_COMMAND && !explorer->overlays.count &&
           !(strlen(key->name) == 1 && strchr(":?q12345", key->name[0]));
}

// Returns how many keys it took: this one, or all of a paste that the terminal didn't mark.
static size_t handle(Explorer *explorer, const Key *key)
{
    if (is_stray_text(explorer, key)) {
        explorer_say(explorer, STYLE_WARNING, "pasted text is ignored here; press : or / first");
        return key->pasted ? 1 : key->together;
    }
    explorer->keys_pressed++;
    if (is_named(key, "Click") || text_starts_with(key->name, "Wheel"))
        use_mouse(explorer, key);
    else
        press(explorer, key);
    confirm_quit(explorer);
    return 1;
}

// As in a terminal, Ctrl-c and Ctrl-z act at once and drop what was typed ahead. Returns whether
// any key was handled.
static bool handle_typed_ahead(Explorer *explorer, bool have_waited)
{
    Keys *keys = &explorer->typed_ahead;
    size_t next = 0;
    while (next < keys->count && !explorer->exiting) {
        if (must_wait(explorer, &keys->items[next])) {
            size_t urgent = next;
            while (urgent < keys->count && !is_named(&keys->items[urgent], "Ctrl-c") &&
                   !is_named(&keys->items[urgent], "Ctrl-z") &&
                   !(explorer_top(explorer)->waits && is_named(&keys->items[urgent], "Esc")))
                urgent++;
            if (urgent == keys->count)
                break;
            next = urgent;
        }
        // Keys typed ahead must find the screen that they would have found one by one.
        if ((next || have_waited) && prompt_kind() == PROMPT_CLOSED && !keys->items[next].pasted) {
            explorer_update(explorer);
            screen_compose(explorer);
        }
        next += handle(explorer, &keys->items[next]);
    }
    next = explorer->exiting ? keys->count : next;
    if (next)
        memmove(keys->items, keys->items + next, (keys->count -= next) * sizeof *keys->items);
    return next > 0;
}

bool keys_handle(Explorer *explorer, const Keys *keys)
{
    size_t waiting = explorer->typed_ahead.count;
    for (size_t i = 0; i < keys->count; i++) {
        vector_push(&explorer->typed_ahead, keys->items[i]);
        vector_last(&explorer->typed_ahead)->together = keys->count - i;
    }
    return handle_typed_ahead(explorer, waiting > 0) || keys->count;
}
