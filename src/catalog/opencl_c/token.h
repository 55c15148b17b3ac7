// The tokens of OpenCL C. Those that are spelled alike share one Symbol.
#pragma once

#include "catalog/opencl_c/builtins.h"

#include "base/map.h"
#include "base/text.h"
#include "base/vector.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_CHARACTER,
    TOKEN_PUNCTUATOR,
    TOKEN_OTHER,
    // Where only the driver knows which text the compiler gets, each possibility is kept, as
    // FIRST_BRANCH tokens NEXT_BRANCH tokens ... END_BRANCHES. Their symbol is the deciding macro.
    TOKEN_FIRST_BRANCH,
    TOKEN_NEXT_BRANCH,
    TOKEN_END_BRANCHES,
} SourceTokenType;

typedef struct {
    char *text;
    size_t number; // in order of appearance
    BuiltinInfo builtin;
    const struct Macro *macro; // NULL until the source defines or undefines it
    bool expanding;
    bool was_macro;                // at any time, in any branch
    bool tested, tested_for_value; // by a condition, while it was no macro
    const struct Macro *fallback;  // what `#ifndef X` then `#define X` gave it
    VECTOR(size_t) declarations;   // at file scope
} Symbol;

typedef struct {
    Symbol *symbol;
    uint32_t line;
    uint16_t file;
    char sign; // a punctuator of one character, or SIGN_PASTE; otherwise 0
    unsigned type : 4;
    bool starts_line : 1, after_space : 1;
    bool never_expands : 1; // it was met inside its own macro
    bool from_driver : 1;   // the driver would have put a value in its place
} SourceToken;

enum { SIGN_PASTE = 'P' };

typedef VECTOR(SourceToken) SourceTokens;

typedef struct {
    VECTOR(Symbol *) all;
    Map numbers;
    Text spelling;
} Symbols;

Symbol *symbols_add(Symbols *symbols, const char *text, size_t length);
// NULL if the source has no such token.
const Symbol *symbols_find(const Symbols *symbols, const char *text);
void symbols_free(Symbols *symbols);

// Appends the tokens, after trigraphs, line splices and comments. False for an unclosed comment.
bool tokens_read(Symbols *symbols, const char *text, uint16_t file, SourceTokens *tokens);
// With a space wherever the source had any.
void tokens_append_text(const SourceToken *tokens, size_t count, Text *text);
bool token_is(const SourceToken *token, const char *text);

static inline bool token_is_branch(const SourceToken *token)
{
    return token->type >= TOKEN_FIRST_BRANCH;
}

// 1 for an opening bracket of any shape, -1 for a closing one.
static inline int token_nesting(const SourceToken *token)
{
    char sign = token->sign;
    return (sign == '(' || sign == '[' || sign == '{') -
           (sign == ')' || sign == ']' || sign == '}');
}
