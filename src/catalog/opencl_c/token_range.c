#include "catalog/opencl_c/token_range.h"

#include <string.h>

void declaration_append_tokens(const ParsedSource *parsed, const Declaration *declaration,
                               SourceTokens *code)
{
    int depth = 0, skipped_from = 0;
    for (size_t i = declaration->start; i < declaration->end; i++) {
        const SourceToken *token = &parsed->preprocessor.output.items[i];
        depth += token->type == TOKEN_FIRST_BRANCH;
        if (token->type == TOKEN_NEXT_BRANCH && !skipped_from)
            skipped_from = depth;
        if (token->type == TOKEN_END_BRANCHES && depth && depth-- == skipped_from)
            skipped_from = 0;
        if (!token_is_branch(token) && !skipped_from)
            vector_push(code, *token);
    }
}

const SourceToken *range_find(TokenRange range, char sign)
{
    int depth = 0;
    for (; range.start < range.end; range.start++)
        if ((!depth && range.start->sign == sign) || (depth += token_nesting(range.start)) < 0)
            break;
    return range.start;
}

TokenRange range_inside(const SourceToken *token, const SourceToken *end)
{
    TokenRange range = {end - token > 2 ? token + 2 : end, end};
    return (TokenRange){range.start, range_find(range, '#')};
}

bool range_has_word(TokenRange range, const char *word)
{
    for (; range.start < range.end; range.start++)
        if (range.start->type == TOKEN_NAME &&
            strcmp(range.start->symbol->text + strspn(range.start->symbol->text, "_"), word) == 0)
            return true;
    return false;
}
