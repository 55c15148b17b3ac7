#include "base/shell_words.h"

#include "base/lookalike.h"
#include "base/names.h"

#include <ctype.h>
#include <string.h>

static const char *const operators[] = {"|", ">", ">>"}; // by RedirectKind

static void start_word(Splitter *splitter)
{
    Statement *statement = &splitter->statement;
    if (splitter->in_word)
        return;
    if (!statement->words.count)
        *statement = (Statement){.line = splitter->line_breaks + 1};
    statement->size += statement->words.count > 0;
    text_clear(&splitter->word);
    splitter->in_word = true;
    splitter->word_is_quoted = false;
}

static void add_byte(Splitter *splitter, char byte, bool quoted)
{
    start_word(splitter);
    text_append_bytes(&splitter->word, &byte, 1);
    splitter->word_is_quoted |= quoted;
    splitter->statement.size++;
}

static void add_plain_byte(Splitter *splitter, char byte)
{
    add_byte(splitter, byte, false);
    Text *word = &splitter->word;
    if (splitter->word_is_quoted)
        return;
    const char *home = strcmp(word->data, "~/") == 0 ? getenv("HOME") : NULL;
    if (home) {
        text_clear(word);
        text_printf(word, "%s/", home);
        splitter->statement.size += strlen(home) - 1;
    }
    // Scripts that were joined with cat have a byte-order mark each.
    if (!splitter->statement.words.count && !*text_skip_bom(word->data))
        splitter->in_word = false;
}

static void end_word(Splitter *splitter)
{
    Statement *statement = &splitter->statement;
    if (splitter->in_word)
        strings_add(statement->redirects.count ? &vector_last(&statement->redirects)->words
                                               : &statement->words,
                    text_view(&splitter->word));
    splitter->in_word = false;
}

// If the word so far is an operator, and the next byte doesn't make it something else.
static void end_operator(Splitter *splitter, char next)
{
    if (!splitter->in_word || splitter->word_is_quoted || !splitter->statement.words.count)
        return;
    int kind = names_find(&(Names)NAMES("operator", operators), text_view(&splitter->word));
    if (kind < 0 || (kind == REDIRECT_WRITE && next && strchr(">=0123456789", next)))
        return;
    vector_push(&splitter->statement.redirects, (Redirect){(RedirectKind)kind});
    splitter->in_word = false;
}

static void end_statement(Splitter *splitter, Statements *statements)
{
    end_word(splitter);
    if (splitter->statement.words.count)
        vector_push(statements, splitter->statement);
    splitter->statement = (Statement){0};
}

static bool is_line_break(char byte)
{
    return byte == '\n' || byte == '\r';
}

// A backslash before a line break joins the lines.
static void take_escaped(Splitter *splitter, char byte)
{
    splitter->after_backslash = false;
    if (is_line_break(byte))
        return;
    if (splitter->quote && !strchr("\"\\$`", byte))
        add_byte(splitter, '\\', true);
    add_byte(splitter, byte, true);
}

static void take_unquoted(Splitter *splitter, char byte, Statements *statements)
{
    if (is_line_break(byte) || byte == ';') {
        splitter->in_comment = false;
        end_statement(splitter, statements);
    } else if (strchr(" \t\f\v", byte)) {
        end_word(splitter);
    } else if (byte == '#' && !splitter->in_word) {
        splitter->in_comment = true;
    } else if (byte == '\'' || byte == '"') {
        start_word(splitter);
        splitter->word_is_quoted = true;
        splitter->quote = byte;
    } else {
        add_plain_byte(splitter, byte);
    }
}

static void take_byte(Splitter *splitter, char byte, Statements *statements)
{
    end_operator(splitter, byte);
    if (splitter->after_backslash)
        take_escaped(splitter, byte);
    else if (byte == '\\' && splitter->quote != '\'')
        splitter->after_backslash = true;
    else if (!splitter->quote)
        take_unquoted(splitter, byte, statements);
    else if (byte == splitter->quote)
        splitter->quote = 0;
    else
        add_byte(splitter, byte, true);
}

void splitter_feed(Splitter *splitter, const char *bytes, size_t length, Statements *statements)
{
    for (const char *at = bytes; at < bytes + length; at++) {
        // A line ends in LF, CR or CRLF, whose LF is then nothing.
        bool skipped = (*at == '\n' && splitter->after_return) ||
                       (splitter->in_comment && !is_line_break(*at));
        splitter->after_return = *at == '\r' && (!splitter->quote || splitter->after_backslash);
        if (skipped)
            continue;
        take_byte(splitter, *at, statements);
        splitter->line_breaks += *at == '\n' || splitter->after_return;
    }
}

bool splitter_end(Splitter *splitter, Statements *statements)
{
    bool closed = !splitter->quote;
    end_operator(splitter, '\0');
    if (splitter->after_backslash)
        add_byte(splitter, '\\', true);
    end_statement(splitter, statements);
    splitter_free(splitter);
    return closed;
}

void splitter_free(Splitter *splitter)
{
    statement_free(&splitter->statement);
    text_free(&splitter->word);
    *splitter = (Splitter){0};
}

bool words_split(const char *text, Statements *statements)
{
    Splitter splitter = {0};
    splitter_feed(&splitter, text, strlen(text), statements);
    return splitter_end(&splitter, statements);
}

void statement_free(Statement *statement)
{
    strings_free(&statement->words);
    vector_each (redirect, &statement->redirects)
        strings_free(&redirect->words);
    vector_free(&statement->redirects);
}

void statements_free(Statements *statements)
{
    vector_each (statement, statements)
        statement_free(statement);
    vector_free(statements);
}

char *words_quote(const char *word)
{
    bool plain = *word && text_skip_bom(word) == word;
    for (const char *at = word; *at; at++)
        plain &=
            isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 || strchr("_-+=.,:/@%", *at);
    if (plain)
        return xstrdup(word);
    Text quoted = {0};
    text_append(&quoted, "'");
    for (; *word; word++)
        text_append(&quoted, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    text_append(&quoted, "'");
    return text_take(&quoted);
}

char *words_join(const Strings *words)
{
    Text line = {0};
    vector_each (word, words) {
        SCOPED char *quoted = words_quote(*word);
        text_separate(&line, " ");
        text_append(&line, quoted);
    }
    return text_take(&line);
}

char *statement_join(const Statement *statement)
{
    Text line = {0};
    SCOPED char *command = words_join(&statement->words);
    text_append(&line, command);
    vector_each (redirect, &statement->redirects) {
        SCOPED char *words = words_join(&redirect->words);
        text_printf(&line, " %s %s", operators[redirect->kind], words);
    }
    return text_take(&line);
}

void words_explain_error(const Strings *words, Error *error)
{
    SCOPED char *line = strings_join(words, 0, " ");
    lookalike_blame(line, error);
    const char *joined = NULL;
    vector_each (word, words)
        joined =
            strpbrk(*word, "|>") && !strpbrk(*word, "= ") && !strchr("|>", **word) ? *word : joined;
    if (joined && strstr(error->message, joined))
        error_set(error, error->code, "%s (to redirect, put a space before | or >)",
                  error->message);
    const char *last = words->count ? *vector_last(words) : "";
    if (strcmp(last, " ") == 0 || strcmp(last, "\t") == 0)
        error_set(error, error->code, "%s. To join lines, a backslash must be the last character",
                  error->message);
}
