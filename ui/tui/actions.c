// The actions that all views share, and the help that is made from the tables of actions.
#include "ui/tui/explorer.h"

#include "ui/tui/views/panes.h"
#include "ui/tui/views/picks.h"
#include "ui/tui/widgets/prompt.h"

#include <limits.h>
#include <string.h>

static void move_down(View *view)
{
    list_move(view_focused_list(view), 1);
}

static void move_up(View *view)
{
    list_move(view_focused_list(view), -1);
}

void actions_page_down(View *view)
{
    list_move(view_focused_list(view), view_focused_list(view)->area.height);
}

static void page_up(View *view)
{
    list_move(view_focused_list(view), -view_focused_list(view)->area.height);
}

static void move_to_start(View *view)
{
    list_move(view_focused_list(view), -INT_MAX);
}

static void move_to_end(View *view)
{
    list_move(view_focused_list(view), INT_MAX);
}

static void next_pane(View *view)
{
    view->focus = (view->focus + 1) % view->list_count;
}

static void previous_pane(View *view)
{
    view->focus = (view->focus + view->list_count - 1) % view->list_count;
}

static void start_filter(View *view)
{
    prompt_open(PROMPT_FILTER, text_view(&view_focused_list(view)->filter));
}

static void step_back(View *view)
{
    if (view_focused_list(view)->filter.length)
        list_set_filter(view_focused_list(view), "");
    else if (view->explorer->overlays.count)
        explorer_close_overlay(view->explorer);
    else
        view->focus = 0;
}

static void show_numbered_view(View *view)
{
    explorer_show(view->explorer, (ViewId)(view->explorer->key->name[0] - '1'));
}

static void show_previous_view(View *view)
{
    explorer_show(view->explorer, view->explorer->previous);
}

static void show_output(View *view)
{
    Explorer *explorer = view->explorer;
    if (explorer->output)
        pager_open(explorer, explorer->output_title, explorer->output);
    else
        explorer_say(explorer, STYLE_PLAIN, "no command has had a long output yet");
}

void actions_close_overlay(View *view)
{
    explorer_close_overlay(view->explorer);
}

static void interrupt(View *view)
{
    Explorer *explorer = view->explorer;
    if (output_cancel_redirections(explorer) || view->workspace->jobs.count) {
        explorer_echo(explorer, "cancel");
        runner_cancel_all(explorer);
    } else {
        explorer->exit_status = STATUS_INTERRUPTED;
        view->workspace->quitting = true;
    }
}

static const Action overlay_actions[] = {
    {"q", "close", "Close this pane", .run = actions_close_overlay},
    {0},
};

static const Action moving_actions[] = {
    {"Down j Ctrl-n", NULL, "Next row", .run = move_down},
    {"Up k Ctrl-p", NULL, "Previous row", .run = move_up},
    {"PgDn Ctrl-f Ctrl-d", NULL, "Next page", .run = actions_page_down},
    {"PgUp Ctrl-b Ctrl-u", NULL, "Previous page", .run = page_up},
    {"Home g", NULL, "First row", .run = move_to_start},
    {"End G", NULL, "Last row", .run = move_to_end},
    {"Tab Right l", NULL, "Next pane", .run = next_pane},
    {"Shift-Tab Left h", NULL, "Previous pane", .run = previous_pane},
    {"/", "filter", "Filter the rows as you type", .run = start_filter},
    {"Esc", NULL, "Clear the filter, or close the pane", .run = step_back},
    {"1 2 3 4 5", NULL, "Devices, Layers, Tuning, Cache, Merge", .run = show_numbered_view},
    {"Backspace", NULL, "Back to the view that you came from", .run = show_previous_view},
    {0},
};

static const Action general_actions[] = {
    {":", "command", "Type a command; Tab completes and Ctrl-r searches", "", .asks = true},
    {"o", NULL, "Open layers, a model, a cache or a profile", "open ", .asks = true},
    {"M", "timeline", "Show the model's timeline", .run = timeline_open},
    {"K", NULL, "Pick the catalog of kernels", .run = pick_catalog},
    {"V", NULL, "Pick the device, or a profile", .run = pick_device},
    {"O", NULL, "Show the latest long output", .run = show_output},
    {"u", NULL, "Undo an edit of layers or the cache", "undo"},
    {"U Ctrl-r", NULL, "Redo it", "redo"},
    {"w", NULL, "Save the cache", "cache save"},
    {"W", "report", "Write the report, a web page", "report report.html", .asks = true},
    {"H", NULL, "Save the commands so far as a script", "history save ", .asks = true},
    {"? F1", "help", "Show this help", .run = help_open},
    {"q", "quit", "Quit, asking about unsaved edits", "quit"},
    {"Ctrl-c", NULL, "Cancel what is running, or else quit", .run = interrupt},
    // These two work at the prompt as well, so keys.c takes them first.
    {"Ctrl-z", NULL, "Suspend"},
    {"Ctrl-l", NULL, "Paint the screen again"},
    {0},
};

size_t actions_in_force(const Explorer *explorer, ActionGroup groups[MAX_ACTION_GROUPS])
{
    const ViewType *type = explorer_top(explorer)->type;
    size_t count = 0;
    groups[count++] = (ActionGroup){type->name, type->actions};
    if (explorer->overlays.count)
        groups[count++] = (ActionGroup){"Panes", overlay_actions};
    groups[count++] = (ActionGroup){"Moving", moving_actions};
    groups[count++] = (ActionGroup){"Everywhere", general_actions};
    return count;
}

static bool has_key(const Action *action, const char *key)
{
    size_t length = strlen(key);
    for (const char *found = action->keys; length && (found = strstr(found, key)); found++)
        if ((found == action->keys || found[-1] == ' ') && (!found[length] || found[length] == ' '))
            return true;
    return false;
}

const Action *actions_find(const Explorer *explorer, const char *key, const char **missing)
{
    ActionGroup groups[MAX_ACTION_GROUPS];
    size_t count = actions_in_force(explorer, groups);
    *missing = NULL;
    for (size_t i = 0; i < count && !*missing; i++) {
        for (const Action *action = groups[i].actions; action->keys; action++) {
            SCOPED char *line =
                has_key(action, key) ? view_expand(explorer_top(explorer), action, missing) : NULL;
            if (line)
                return action;
        }
    }
    return NULL;
}

void actions_perform(Explorer *explorer, const Action *action)
{
    View *view = explorer_top(explorer);
    const char *missing;
    if (view->type->finish_update && action->command && strchr(action->command, '{'))
        view->type->finish_update(view);
    SCOPED char *line = view_expand(view, action, &missing);
    if (!line)
        explorer_say(explorer, STYLE_WARNING, "%s", missing);
    else if (action->run)
        action->run(view);
    else if (action->asks)
        prompt_open(PROMPT_COMMAND, line);
    else
        runner_run(explorer, ORIGIN_KEY, "%s", line);
}
