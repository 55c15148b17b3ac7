// Command text, split and quoted as a POSIX shell does it. The only expansion is that of `~/`.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

typedef enum { REDIRECT_PIPE, REDIRECT_WRITE, REDIRECT_APPEND } RedirectKind;

// `|`, `>` or `>>`, and the words after it.
typedef struct {
    RedirectKind kind;
    Strings words;
} Redirect;

typedef struct {
    Strings words;
    size_t line; // where it starts, counting from 1
    size_t size; // of its words, with a space between each two
    VECTOR(Redirect) redirects;
} Statement;

typedef VECTOR(Statement) Statements;

// Splits text that arrives in pieces. A zeroed one is ready.
typedef struct {
    Statement statement; // the unfinished one
    Text word;
    size_t line_breaks;
    char quote; // the open one, or 0
    bool in_word, word_is_quoted, in_comment, after_backslash, after_return;
} Splitter;

// Adds the statements that the bytes finish, by a line break or a `;`. A `#` that starts a word
// starts a comment. `|`, `>` and `>>` redirect only at the start of a word, and `>` not before a
// digit or `=`, so names and filters such as `--out >=64` need no quotes. The bytes hold no NUL.
void splitter_feed(Splitter *splitter, const char *bytes, size_t length, Statements *statements);
// Adds the unfinished statement, and frees the splitter. Returns false when a quote is open in it.
bool splitter_end(Splitter *splitter, Statements *statements);
void splitter_free(Splitter *splitter);

#define OPEN_QUOTE_MESSAGE "a quote is never closed"

// The same for a whole text.
bool words_split(const char *text, Statements *statements);
void statement_free(Statement *statement);
void statements_free(Statements *statements);
// The word as it must be typed. The caller frees it.
char *words_quote(const char *word);
char *words_join(const Strings *words);
char *statement_join(const Statement *statement);
// Adds to the error of a command any mistake in its words that can't be seen on the screen.
void words_explain_error(const Strings *words, Error *error);
