// A run of tokens without undecided branches, to be taken apart by its brackets.
#pragma once

#include "catalog/opencl_c/declarations.h"

typedef struct {
    const SourceToken *start, *end;
} TokenRange;

// Of undecided branches it takes the first.
void declaration_append_tokens(const ParsedSource *parsed, const Declaration *declaration,
                               SourceTokens *code);
// The first `sign` outside brackets, or the bracket that closes the range, or its end.
const SourceToken *range_find(TokenRange range, char sign);
// What the bracket after `token` holds.
TokenRange range_inside(const SourceToken *token, const SourceToken *end);
// With or without leading underscores.
bool range_has_word(TokenRange range, const char *word);
