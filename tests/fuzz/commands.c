// Scripts and command lines: splitting, parsing and completion. Nothing is run, since commands
// write files.
#include "targets.h"

#include "base/shell_words.h"
#include "command/parse.h"
#include "command/table.h"
#include "command/workspace.h"

#include <assert.h>
#include <string.h>

static void assert_same_words(const Strings *a, const Strings *b)
{
    assert(a->count == b->count);
    for (size_t i = 0; i < a->count; i++)
        assert(strcmp(a->items[i], b->items[i]) == 0);
}

// A script means the same however a pipe cuts it up.
static void check_pieces(const char *text, const Statements *whole, bool closed)
{
    Splitter splitter = {0};
    Statements pieced = {0};
    for (; *text; text++)
        splitter_feed(&splitter, text, 1, &pieced);
    assert(splitter_end(&splitter, &pieced) == closed && pieced.count == whole->count);
    for (size_t i = 0; i < pieced.count; i++) {
        assert(pieced.items[i].line == whole->items[i].line);
        assert_same_words(&pieced.items[i].words, &whole->items[i].words);
    }
    statements_free(&pieced);
}

static void check_quoting(const Statement *statement)
{
    char *line = words_join(&statement->words);
    Statements again = {0};
    assert(words_split(line, &again) && again.count == 1);
    assert_same_words(&again.items[0].words, &statement->words);
    assert(!again.items[0].redirects.count);
    assert(again.items[0].size == statement->size || statement->redirects.count);
    statements_free(&again);
    free(line);
}

// The words that the history keeps mean the same command.
static void check_replay(const Parsed *parsed)
{
    const Invocation *first = &parsed->invocation;
    Parsed again;
    Error error;
    assert(parse_words(&parsed->own_words, &again, &error));
    const Invocation *second = &again.invocation;
    assert(second->command == first->command && second->options.count == first->options.count);
    assert_same_words(&second->arguments, &first->arguments);
    for (size_t i = 0; i < first->options.count; i++) {
        const OptionUse *a = &first->options.items[i], *b = &second->options.items[i];
        assert(a->option == b->option && (!a->value || strcmp(a->value, b->value) == 0));
    }
    parsed_free(&again);
}

static void check_parsing(const Strings *words)
{
    Parsed parsed;
    Error error = {0};
    if (!parse_words(words, &parsed, &error))
        assert(error.code == ERROR_USAGE && *error.message);
    else if (!parsed.invocation.command && parsed.globals.arguments.count)
        table_unknown(parsed.globals.arguments.items[0], &error);
    else if (parsed.invocation.command && !invocation_has(&parsed.globals, "help"))
        check_replay(&parsed);
    parsed_free(&parsed);
}

static void check_completion(const char *text)
{
    static Workspace *workspace;
    if (!workspace)
        workspace = workspace_new();
    const char *space = strrchr(text, ' '), *prefix = space ? space + 1 : text;
    char *before = xstrndup(text, (size_t)(prefix - text));
    Strings matches = {0};
    bool is_path = complete_word(workspace, before, prefix, &matches);
    vector_each (match, &matches)
        assert(!is_path && text_starts_with(*match, prefix));
    strings_free(&matches);
    free(before);
}

void fuzz_command(const Text *input)
{
    const char *text = text_view(input);
    Statements statements = {0};
    bool closed = words_split(text, &statements);
    check_pieces(text, &statements, closed);
    vector_each (statement, &statements) {
        check_quoting(statement);
        check_parsing(&statement->words);
    }
    statements_free(&statements);
    check_completion(text);
}
