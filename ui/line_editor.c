#include "ui/line_editor.h"

#include "base/file.h"
#include "command/complete.h"

#include <stdio.h>
#include <string.h>

#include <readline/history.h>
#include <readline/readline.h>

enum { HISTORY_LINES = 2000 };

// readline's callbacks take no context.
static Workspace *current_workspace;
static Strings matches;

static char *next_match(const char *prefix, int position)
{
    (void)prefix;
    return (size_t)position < matches.count ? xstrdup(matches.items[position]) : NULL;
}

static char **complete(const char *prefix, int start, int end)
{
    (void)end;
    // An opening quote belongs to the word, and not to what comes before it.
    bool quoted = start > 0 && strchr("'\"", rl_line_buffer[start - 1]);
    char *before = xstrndup(rl_line_buffer, (size_t)(start - quoted));
    bool is_path = complete_word(current_workspace, before, prefix, &matches);
    free(before);
    rl_attempted_completion_over = !is_path;
    if (matches.count == 1 && text_ends_with(matches.items[0], "="))
        rl_completion_append_character = '\0';
    // A name with a space is quoted as a path would be.
    rl_filename_completion_desired = matches.count == 1 && strchr(matches.items[0], ' ');
    char **list = matches.count ? rl_completion_matches(prefix, next_match) : NULL;
    strings_free(&matches);
    return list;
}

void line_editor_start(Workspace *workspace)
{
    static char word_breaks[] = " \t\n;'\"";
    current_workspace = workspace;
    rl_readline_name = "tunescope";
    rl_attempted_completion_function = complete;
    rl_completer_word_break_characters = word_breaks;
    rl_completer_quote_characters = "'\"";
    rl_filename_quote_characters = " \t\n;'\"\\#";
    using_history();
    stifle_history(HISTORY_LINES);
    char *path = file_data_path("history");
    read_history(path);
    history_truncate_file(path, HISTORY_LINES);
    free(path);
}

void line_editor_remember(const char *line)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!line[strspn(line, " \t")] || (last && strcmp(last->line, line) == 0))
        return;
    add_history(line);
    // The history is a convenience, so a data folder that can't be written is no error.
    char *folder = file_data_path(""), *path = file_data_path("history");
    Error unused;
    if (file_make_folders(folder, &unused) && append_history(1, path) != 0)
        write_history(path);
    free(folder);
    free(path);
}
