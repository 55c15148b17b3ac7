// Puts a macro's arguments into its body, with # and ##.
#include "catalog/opencl_c/expander.h"

#include <string.h>

bool expander_respell(Preprocessor *preprocessor, const char *text, SourceToken *token)
{
    SCOPED SourceTokens read = {0};
    if (!preprocessor_spend(preprocessor, 8 + strlen(text)) ||
        !tokens_read(&preprocessor->symbols, text, 0, &read) || read.count != 1)
        return false;
    *token =
        (SourceToken){read.items[0].symbol, token->line,        token->file,
                      read.items[0].sign,   read.items[0].type, .after_space = token->after_space};
    return true;
}

static void stringify(Preprocessor *preprocessor, const SourceTokens *argument, SourceToken *token)
{
    SCOPED Text text = {0};
    text_append(&text, "\"");
    vector_each (part, argument) {
        text_append(&text,
                    part > argument->items && (part->after_space || part->starts_line) ? " " : "");
        for (const char *at = part->symbol->text; *at && preprocessor_spend(preprocessor, 1);
             at++) {
            text_append(&text, *at == '"' || *at == '\\' ? "\\" : "");
            text_append_bytes(&text, at, 1);
        }
    }
    text_append(&text, "\"");
    expander_respell(preprocessor, text.data, token);
}

static bool paste(Preprocessor *preprocessor, SourceToken *left, const SourceToken *right)
{
    if (left->from_driver || right->from_driver)
        preprocessor_doubt(preprocessor, left,
                           "it makes a name from %.60s, whose value only the driver knows",
                           (left->from_driver ? left : right)->symbol->text);
    SCOPED char *text = xasprintf("%s%s", left->symbol->text, right->symbol->text);
    return expander_respell(preprocessor, text, left);
}

static MacroArgument *argument_for(const Macro *macro, MacroArguments *arguments, size_t position)
{
    for (size_t i = 0; i < macro->parameters.count && position < macro->length; i++)
        if (macro->parameters.items[i] == macro->body[position].symbol)
            return &arguments->items[i];
    return NULL;
}

SourceTokens expander_substitute(const Expander *expander, const SourceToken *name,
                                 const Macro *macro, MacroArguments *arguments)
{
    Preprocessor *preprocessor = expander->preprocessor;
    SourceTokens result = {0};
    bool has_left = false; // the operand before a ## isn't empty
    for (size_t i = 0; i < macro->length; i++) {
        bool pasted = i > 0 && macro->body[i - 1].sign == SIGN_PASTE;
        SourceToken own = macro->body[i];
        if (own.sign == SIGN_PASTE)
            continue;
        own.line = name->line;
        own.file = name->file;
        const SourceTokens *part = &(SourceTokens){&own, 1};
        MacroArgument *argument = argument_for(macro, arguments, i + (own.sign == '#'));
        if (argument && own.sign == '#') {
            stringify(preprocessor, &argument->written, &own);
            i++;
        } else if (argument) {
            bool as_written =
                pasted || (i + 1 < macro->length && macro->body[i + 1].sign == SIGN_PASTE);
            part = as_written ? &argument->written
                              : expander_expand_argument(expander, argument, name);
        }
        if (!preprocessor_spend(preprocessor, 1 + part->count))
            break;
        size_t first = 0, start = result.count;
        // GNU's `, ## __VA_ARGS__` drops the comma if nothing follows.
        if (pasted && has_left && macro->variadic && argument == vector_last(arguments) &&
            vector_last(&result)->sign == ',')
            result.count -= !part->count, has_left = false;
        else if (pasted && has_left && part->count)
            first = paste(preprocessor, vector_last(&result), part->items);
        for (size_t j = first; j < part->count; j++)
            vector_push(&result, part->items[j]);
        if (!first && start < result.count)
            result.items[start].after_space = start ? own.after_space : name->after_space;
        has_left = part->count || (pasted && has_left);
    }
    return result;
}
