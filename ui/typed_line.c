#include "ui/typed_line.h"

#include "openvino/error_message.h"

#include <string.h>

// Apostrophes in a traceback may pair up by chance, so quotes count only if they hold all of it.
static bool quotes_message(const Strings *words)
{
    size_t arguments = 0;
    bool found = false;
    vector_each (word, words) {
        found |= openvino_message_found(*word);
        arguments += !text_starts_with(*word, "--") && strcmp(*word, "try") != 0;
    }
    return found && arguments == 2 && strings_contain(words, "explain");
}

bool typed_line_is_message(const char *line)
{
    if (!openvino_message_found(line))
        return false;
    Statements statements = {0};
    bool closed = words_split(line, &statements), quoted = false;
    vector_each (statement, &statements)
        quoted |= quotes_message(&statement->words);
    statements_free(&statements);
    return !closed || !quoted;
}

bool typed_line_split(const char *line, Statements *statements)
{
    if (!typed_line_is_message(line))
        return words_split(line, statements);
    Statement statement = {.line = 1, .size = strlen(line)};
    strings_add(&statement.words, "explain");
    strings_add(&statement.words, "--");
    strings_add(&statement.words, line);
    vector_push(statements, statement);
    return true;
}
