#include "ui/line_editor.h"

#include "base/file.h"
#include "base/shell_words.h"
#include "command/table.h"
#include "ui/text/display.h"
#include "ui/typed_line.h"

#include <stdio.h>
#include <string.h>

#include <readline/history.h>
#include <readline/readline.h>

#define SPECIAL_CHARACTERS " \t;'\"\\#"

enum { HISTORY_LINES = 2000, HISTORY_MOST_MIB = 64 };

// readline's callbacks take no context.
static Workspace *current_workspace;
static Strings matches;

// readline prints a match as it is, so one that would reorder the line is not offered.
static bool is_safe(const char *match)
{
    wchar_t character;
    for (; *match; match++)
        if (mbtowc(&character, match, strlen(match)) > 0 && display_reorders(character))
            return false;
    return true;
}

static char *next_match(const char *prefix, int calls)
{
    (void)prefix;
    static size_t position;
    position = calls ? position + 1 : 0;
    while (position < matches.count && !is_safe(matches.items[position]))
        position++;
    return position < matches.count ? xstrdup(matches.items[position]) : NULL;
}

static char *next_path(const char *prefix, int calls)
{
    char *path;
    while ((path = rl_filename_completion_function(prefix, calls++)) && !is_safe(path))
        free(path);
    return path;
}

static int is_escaped(char *line, int position)
{
    int backslashes = 0;
    while (backslashes < position && line[position - backslashes - 1] == '\\')
        backslashes++;
    return backslashes % 2;
}

// `quote` is the one that is open before the text, or 0.
static char *unquote(const char *text, int quote)
{
    SCOPED char *typed = xasprintf("%.1s%s", (char[]){(char)quote, '\0'}, text);
    SCOPED_WITH(statements_free) Statements statements = {0};
    words_split(typed, &statements);
    return xstrdup(statements.count ? statements.items[0].words.items[0] : text);
}

// readline's own quoting breaks on a name that holds a quote.
static char *requote(char *word, int match_type, char *quote)
{
    (void)match_type;
    const char *special = *quote == '\'' ? "'" : *quote ? "\"\\" : SPECIAL_CHARACTERS;
    Text text = {0};
    for (; *word; word++) {
        const char *escape = !strchr(special, *word) ? "" : *quote == '\'' ? "'\\'" : "\\";
        text_printf(&text, "%s%c", escape, *word);
    }
    return text_take(&text);
}

static char **complete(const char *text, int start, int end)
{
    (void)end;
    // An opening quote belongs to the word, and not to what comes before it.
    int quote = rl_completion_quote_character;
    SCOPED char *before = xstrndup(rl_line_buffer, (size_t)(start - (quote && start)));
    SCOPED char *prefix = unquote(text, quote);
    bool is_path = complete_word(current_workspace, before, prefix, &matches);
    rl_attempted_completion_over = true;
    if (matches.count == 1 && text_ends_with(matches.items[0], "="))
        rl_completion_append_character = '\0';
    // readline quotes only what it takes for a path.
    vector_each (match, &matches)
        rl_filename_completion_desired |= strpbrk(*match, SPECIAL_CHARACTERS) != NULL;
    char **list = rl_completion_matches(prefix, is_path ? next_path : next_match);
    strings_free(&matches);
    return list;
}

// read_history would drop a last line that has no line break, and appending would then spoil it.
static void load_history(void)
{
    SCOPED char *path = file_data_path("history");
    SCOPED char *text = file_read_text(path, HISTORY_MOST_MIB * MEBIBYTE, IGNORE_ERROR);
    bool unfinished = text && *text && !text_ends_with(text, "\n");
    size_t count = 0;
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));) {
        if (line[strspn(line, " \t")]) {
            add_history(line);
            // The file has a line for each command, and the message's lines are none.
            if (strchr(line, '\n') && typed_line_is_message(line))
                return;
            count++;
        }
    }
    if (unfinished || count > HISTORY_LINES)
        write_history(path);
}

void line_editor_start(Workspace *workspace)
{
    static char word_breaks[] = " \t\n;'\"";
    current_workspace = workspace;
    rl_readline_name = "tunescope";
    // Signals are the poll loop's, and setenv isn't safe beside the jobs' threads.
    rl_catch_signals = rl_catch_sigwinch = rl_change_environment = false;
    rl_attempted_completion_function = complete;
    rl_completer_word_break_characters = word_breaks;
    rl_completer_quote_characters = "'\"";
    rl_filename_quote_characters = SPECIAL_CHARACTERS;
    rl_char_is_quoted_p = is_escaped;
    rl_filename_quoting_function = requote;
    using_history();
    stifle_history(HISTORY_LINES);
    load_history();
}

void line_editor_remember(const char *line)
{
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    if (!line[strspn(line, " \t")] || (last && strcmp(last->line, line) == 0))
        return;
    add_history(line);
    // The history is a convenience, so a data folder that can't be written is no error.
    SCOPED char *folder = file_data_path(""), *path = file_data_path("history");
    if (file_make_folders(folder, IGNORE_ERROR) && append_history(1, path) != 0)
        write_history(path);
}
