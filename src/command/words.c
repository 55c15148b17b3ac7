#include "command/words.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    const char *at;
    size_t line;
    Text word;
} Scanner;

// A backslash before the end of a line joins it to the next.
static bool skip_continuation(Scanner *scanner)
{
    size_t length = text_starts_with(scanner->at, "\\\n")     ? 2
                    : text_starts_with(scanner->at, "\\\r\n") ? 3
                                                              : 0;
    scanner->at += length;
    scanner->line += length > 0;
    return length > 0;
}

static void take_character(Scanner *scanner)
{
    scanner->line += *scanner->at == '\n';
    text_append_bytes(&scanner->word, scanner->at++, 1);
}

static bool scan_quoted(Scanner *scanner)
{
    char quote = *scanner->at++;
    while (*scanner->at && *scanner->at != quote) {
        if (quote == '"' && skip_continuation(scanner))
            continue;
        if (quote == '"' && *scanner->at == '\\' && scanner->at[1] &&
            strchr("\"\\$`", scanner->at[1]))
            scanner->at++;
        take_character(scanner);
    }
    bool closed = *scanner->at == quote;
    scanner->at += closed;
    return closed;
}

static bool scan_word(Scanner *scanner)
{
    while (*scanner->at && *scanner->at != ';' && !isspace((unsigned char)*scanner->at)) {
        if (*scanner->at == '\'' || *scanner->at == '"') {
            if (!scan_quoted(scanner))
                return false;
        } else if (!skip_continuation(scanner)) {
            scanner->at += *scanner->at == '\\' && scanner->at[1];
            take_character(scanner);
        }
    }
    return true;
}

SplitStatus words_split(const char *text, Statements *statements)
{
    Scanner scanner = {.at = text, .line = 1};
    bool in_statement = false, closed = true;
    while (*scanner.at && closed) {
        if (skip_continuation(&scanner))
            continue;
        if (*scanner.at == '#') {
            scanner.at += strcspn(scanner.at, "\n");
        } else if (*scanner.at == ';' || isspace((unsigned char)*scanner.at)) {
            in_statement &= *scanner.at != ';' && *scanner.at != '\n';
            scanner.line += *scanner.at++ == '\n';
        } else {
            if (!in_statement)
                vector_push(statements, (Statement){.line = scanner.line});
            in_statement = true;
            closed = scan_word(&scanner);
            Strings *words = &vector_last(statements)->words;
            vector_push(words, text_take(&scanner.word));
        }
    }
    return closed ? SPLIT_OK : SPLIT_OPEN_QUOTE;
}

void statements_free(Statements *statements)
{
    vector_each (statement, statements)
        strings_free(&statement->words);
    vector_free(statements);
}

char *words_quote(const char *word)
{
    bool plain = *word;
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
        char *quoted = words_quote(*word);
        text_separate(&line, " ");
        text_append(&line, quoted);
        free(quoted);
    }
    return text_take(&line);
}
