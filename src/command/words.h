// Command text, split and quoted as a POSIX shell does it, without expansions.
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef struct {
    Strings words;
    size_t line; // where it starts, counting from 1
} Statement;

typedef VECTOR(Statement) Statements;

typedef enum { SPLIT_OK, SPLIT_OPEN_QUOTE } SplitStatus;

// Statements end at a newline or a `;`. A `#` that starts a word starts a comment. After an open
// quote, the last statement is the unfinished one.
SplitStatus words_split(const char *text, Statements *statements);
void statements_free(Statements *statements);
// The word as it must be typed. The caller frees it.
char *words_quote(const char *word);
char *words_join(const Strings *words);
