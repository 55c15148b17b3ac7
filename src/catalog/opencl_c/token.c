#include "catalog/opencl_c/token.h"

#include <ctype.h>
#include <string.h>

Symbol *symbols_add(Symbols *symbols, const char *text, size_t length)
{
    text_clear(&symbols->spelling);
    text_append_bytes(&symbols->spelling, text, length);
    text = text_view(&symbols->spelling);
    size_t number = symbols->all.count;
    if (map_add(&symbols->numbers, text, &number)) {
        Symbol *symbol = xmalloc(sizeof *symbol);
        *symbol = (Symbol){xstrdup(text), number, builtin_find(text)};
        vector_push(&symbols->all, symbol);
    }
    return symbols->all.items[number];
}

const Symbol *symbols_find(const Symbols *symbols, const char *text)
{
    size_t number;
    return map_get(&symbols->numbers, text, &number) ? symbols->all.items[number] : NULL;
}

void symbols_free(Symbols *symbols)
{
    vector_each (symbol, &symbols->all) {
        free((*symbol)->text);
        vector_free(&(*symbol)->declarations);
        free(*symbol);
    }
    vector_free(&symbols->all);
    map_free(&symbols->numbers);
    text_free(&symbols->spelling);
}

typedef VECTOR(size_t) LineStarts;

static size_t newline_length(const char *at)
{
    return at[0] == '\r' ? 1U + (at[1] == '\n') : at[0] == '\n';
}

// The text with plain newlines and no trigraphs or splices. The caller frees it.
static char *join_lines(const char *at, LineStarts *starts)
{
    static const char trigraphs[] = "=/'()!<>-", meanings[] = "#\\^[]|{}~";
    char *joined = xmalloc(strlen(at) + 1);
    size_t length = 0;
    while (*at) {
        const char *trigraph =
            at[0] == '?' && at[1] == '?' && at[2] ? strchr(trigraphs, at[2]) : NULL;
        char character = *(trigraph ? &meanings[trigraph - trigraphs] : at);
        size_t newline = newline_length(at);
        at += trigraph ? 3 : newline ? newline : 1;
        // Compilers overlook blanks after the backslash.
        const char *after = character == '\\' ? at + strspn(at, " \t\f\v") : "";
        if (newline_length(after))
            at = after + newline_length(after);
        else
            joined[length++] = (char)(newline ? '\n' : character);
        if (newline || newline_length(after))
            vector_push(starts, length);
    }
    joined[length] = '\0';
    return joined;
}

static bool continues_name(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character == '$' ||
           character & 0x80;
}

// An unclosed one, such as an apostrophe in a skipped line, takes the rest of the line.
static SourceTokenType scan_literal(const char **at)
{
    char quote = *(*at)++;
    for (; **at && **at != '\n' && **at != quote; ++*at)
        *at += (*at)[0] == '\\' && (*at)[1] && (*at)[1] != '\n';
    if (**at != quote)
        return TOKEN_OTHER;
    ++*at;
    return quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
}

// `meaning` is set for a digraph.
static SourceTokenType scan_punctuator(const char **at, const char **meaning)
{
    static const char *const longer[][2] = {
        {"%:%:", "##"}, {"%:", "#"}, {"<:", "["}, {":>", "]"}, {"<%", "{"}, {"%>", "}"},
        {"..."},        {"<<="},     {">>="},     {"->"},      {"++"},      {"--"},
        {"<<"},         {">>"},      {"<="},      {">="},      {"=="},      {"!="},
        {"&&"},         {"||"},      {"*="},      {"/="},      {"%="},      {"+="},
        {"-="},         {"&="},      {"^="},      {"|="},      {"##"},
    };
    for (size_t i = 0; i < COUNT_OF(longer); i++)
        if (**at == *longer[i][0] && text_starts_with(*at, longer[i][0])) {
            *at += strlen(longer[i][0]);
            *meaning = longer[i][1];
            return TOKEN_PUNCTUATOR;
        }
    return strchr("[](){}.&*+-~!/%<>^|?:;=,#", *(*at)++) ? TOKEN_PUNCTUATOR : TOKEN_OTHER;
}

static SourceToken scan(Symbols *symbols, const char **position)
{
    const char *start = *position, *at = start, *meaning = NULL;
    SourceTokenType type;
    if (isdigit((unsigned char)at[*at == '.'])) {
        type = TOKEN_NUMBER;
        while (continues_name(*at) || *at == '.' ||
               ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
            at++;
    } else if (continues_name(*at)) {
        type = TOKEN_NAME;
        while (continues_name(*at))
            at++;
    } else {
        type = *at == '"' || *at == '\'' ? scan_literal(&at) : scan_punctuator(&at, &meaning);
    }
    *position = at;
    Symbol *symbol = meaning ? symbols_add(symbols, meaning, strlen(meaning))
                             : symbols_add(symbols, start, (size_t)(at - start));
    SourceToken token = {symbol, .type = type & 15U};
    if (type == TOKEN_PUNCTUATOR)
        token.sign = (char)(!symbol->text[1]         ? symbol->text[0]
                            : symbol->text[0] == '#' ? SIGN_PASTE
                                                     : 0);
    return token;
}

bool tokens_read(Symbols *symbols, const char *text, uint16_t file, SourceTokens *tokens)
{
    SCOPED LineStarts starts = {0};
    SCOPED char *joined = join_lines(text, &starts);
    bool starts_line = true, after_space = false;
    uint32_t lines = 0;
    for (const char *at = joined; *at;) {
        bool space = true;
        if (at[0] == '/' && at[1] == '*') {
            if (!(at = strstr(at + 2, "*/")))
                return false;
            at += 2;
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (*at == ' ' || (*at >= '\t' && *at <= '\r')) {
            starts_line |= *at++ == '\n';
        } else {
            while (lines < starts.count && starts.items[lines] <= (size_t)(at - joined))
                lines++;
            SourceToken token = scan(symbols, &at);
            token.line = lines + 1;
            token.file = file;
            token.starts_line = starts_line;
            token.after_space = after_space;
            vector_push(tokens, token);
            starts_line = space = false;
        }
        after_space = space;
    }
    return true;
}

void tokens_append_text(const SourceToken *tokens, size_t count, Text *text)
{
    for (size_t i = 0; i < count; i++)
        text_printf(text, "%s%s", i && tokens[i].after_space ? " " : "", tokens[i].symbol->text);
}

bool token_is(const SourceToken *token, const char *text)
{
    return token->type != TOKEN_END && !token_is_branch(token) &&
           strcmp(token->symbol->text, text) == 0;
}
