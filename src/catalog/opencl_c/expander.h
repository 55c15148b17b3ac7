// Macros while they are expanded: shared by expand.c, which reads their uses, and substitute.c.
#pragma once

#include "catalog/opencl_c/preprocessor.h"

// A macro's replacement, while it is read.
typedef struct {
    Symbol *symbol;
    SourceTokens tokens;
    size_t position;
} Replacement;

typedef struct {
    Preprocessor *preprocessor;
    MacroChoices *choices;
    const SourceTokens *input; // the preprocessor's `pending` grows as needed
    size_t position;
    int depth; // of arguments
    bool in_condition;
    VECTOR(Replacement) replacements;
} Expander;

typedef struct {
    SourceTokens written, expanded;
    bool is_expanded;
} MacroArgument;

typedef VECTOR(MacroArgument) MacroArguments;

// `name` is the macro's, where it is used.
const SourceTokens *expander_expand_argument(const Expander *expander, MacroArgument *argument,
                                             const SourceToken *name);
SourceTokens expander_substitute(const Expander *expander, const SourceToken *name,
                                 const Macro *macro, MacroArguments *arguments);
// Gives the text's token the place of `token`, if it is one token.
bool expander_respell(Preprocessor *preprocessor, const char *text, SourceToken *token);
