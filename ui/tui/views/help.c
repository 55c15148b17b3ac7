// The `?` page, made from the tables of actions.

#include "ui/text/table.h"
#include "ui/tui/views/panes.h"

#include <string.h>

// The command's own words, without its arguments.
static int command_name_length(const Action *action)
{
    if (!action->command)
        return 0;
    size_t length = strcspn(action->command, "{-");
    while (length && action->command[length - 1] == ' ')
        length--;
    return (int)length;
}

static void append_group(const ActionGroup *group, Text *text)
{
    Table table = table_new("||");
    for (const Action *action = group->actions; action->keys; action++) {
        int length = command_name_length(action);
        table_cell(&table, "%s", action->keys);
        table_cell(&table, "%s", action->help);
        table_cell(&table, "%s%.*s", length ? ":" : "", length, length ? action->command : "");
    }
    text_printf(text, "%s:\n", group->title);
    table_finish(&table, "  ", text);
    text_append(text, "\n");
}

void help_open(View *view)
{
    ActionGroup groups[MAX_ACTION_GROUPS];
    size_t count = actions_in_force(view->explorer, groups);
    SCOPED Text text = {0};
    for (size_t i = 0; i < count; i++)
        append_group(&groups[i], &text);
    text_append(&text, "Click a tab, a row or the key bar; a click on the selected row is Enter. "
                       "Hold Shift to select text with the mouse.\n"
                       "Type :help for every command.");
    pager_open(view->explorer, "Keys", text_view(&text));
}
