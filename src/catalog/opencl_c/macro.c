// Defining macros, and keeping every definition that undecided branches may have left.
#include "catalog/opencl_c/preprocessor.h"

enum { MOST_PARAMETERS = 256 };

static Macro *new_macro(Preprocessor *preprocessor, MacroKind kind)
{
    Macro *macro = xcalloc(1, sizeof *macro);
    macro->kind = kind;
    vector_push(&preprocessor->macros, macro);
    return macro;
}

void macro_free(Macro *macro)
{
    vector_free(&macro->parameters);
    vector_free(&macro->possibilities);
    free(macro);
}

static void set_macro(Preprocessor *preprocessor, Symbol *symbol, const Macro *macro)
{
    if (preprocessor->undecided)
        vector_push(&preprocessor->changes, (MacroState){symbol, symbol->macro});
    symbol->macro = macro;
}

// From after the opening bracket. Returns the start of the body, or NULL.
static const SourceToken *read_parameters(Preprocessor *preprocessor, Macro *macro,
                                          const SourceToken *at, const SourceToken *end)
{
    if (at < end && at->sign == ')')
        return at + 1;
    while (end - at >= 2 && macro->parameters.count < MOST_PARAMETERS) {
        bool named = at->type == TOKEN_NAME;
        Symbol *name =
            named ? at++->symbol : symbols_add(&preprocessor->symbols, "__VA_ARGS__", 11);
        vector_push(&macro->parameters, name);
        macro->variadic = token_is(at, "...");
        at += macro->variadic;
        if (at == end || (!named && !macro->variadic))
            break;
        if (at->sign == ')')
            return at + 1;
        if (macro->variadic || at++->sign != ',')
            break;
    }
    return NULL;
}

void macro_define(Preprocessor *preprocessor, const SourceToken *line, size_t count)
{
    if (count < 2 || line[1].type != TOKEN_NAME) {
        preprocessor_doubt(preprocessor, line, "#%s has no name", line->symbol->text);
        return;
    }
    if (preprocessor->in_invocation)
        preprocessor_doubt(preprocessor, line, "a macro changes among the arguments of another");
    Symbol *symbol = line[1].symbol;
    const SourceToken *body = line + 2, *end = line + count;
    Macro *macro = new_macro(preprocessor, token_is(line, "undef") ? MACRO_UNDEFINED
                                           : body < end && body->sign == '(' && !body->after_space
                                               ? MACRO_FUNCTION
                                               : MACRO_OBJECT);
    if (macro->kind == MACRO_FUNCTION &&
        !(body = read_parameters(preprocessor, macro, body + 1, end))) {
        preprocessor_doubt(preprocessor, line, "the parameters of %.60s can't be read",
                           symbol->text);
        return;
    }
    macro->body = body;
    macro->length = (size_t)(end - body);
    if (macro->kind != MACRO_UNDEFINED && !symbol->was_macro && preprocessor->just_tested == symbol)
        symbol->fallback = macro;
    symbol->was_macro |= macro->kind != MACRO_UNDEFINED;
    set_macro(preprocessor, symbol, macro);
}

void macros_end_branch(Preprocessor *preprocessor, Conditional *conditional)
{
    MacroStates *changes = &preprocessor->changes;
    SCOPED_WITH(map_free) Map seen = {0};
    preprocessor_spend(preprocessor, 8 * (changes->count - conditional->first_change));
    for (; changes->count > conditional->first_change; changes->count--) {
        MacroState before = *vector_last(changes);
        if (map_add_integer(&seen, before.symbol->number, NULL))
            vector_push(&conditional->outcomes, (MacroState){before.symbol, before.symbol->macro});
        before.symbol->macro = before.macro;
    }
    conditional->branches++;
}

static bool are_alike(const Macro *a, const Macro *b)
{
    if (!a || !b || a->kind != b->kind || a->length != b->length || a->variadic != b->variadic ||
        a->parameters.count != b->parameters.count)
        return a == b;
    for (size_t i = 0; i < a->parameters.count; i++)
        if (a->parameters.items[i] != b->parameters.items[i])
            return false;
    for (size_t i = 0; i < a->length; i++)
        if (a->body[i].symbol != b->body[i].symbol)
            return false;
    return true;
}

static void add_possibility(Preprocessor *preprocessor, Macro *merged, const Macro *macro)
{
    if (macro && macro->kind == MACRO_UNDECIDED) {
        vector_each (possibility, &macro->possibilities)
            add_possibility(preprocessor, merged, *possibility);
        return;
    }
    vector_each (known, &merged->possibilities)
        if (!preprocessor_spend(preprocessor, macro ? macro->length + 1 : 1) ||
            are_alike(*known, macro))
            return;
    vector_push(&merged->possibilities, macro);
}

void macros_merge_branches(Preprocessor *preprocessor, Conditional *conditional)
{
    typedef struct {
        Symbol *symbol;
        Macro *macro;
        size_t branches;
    } MergedMacro;
    SCOPED VECTOR(MergedMacro) all = {0};
    SCOPED_WITH(map_free) Map positions = {0};
    vector_each (outcome, &conditional->outcomes) {
        size_t position = all.count;
        if (map_add_integer(&positions, outcome->symbol->number, &position))
            vector_push(&all,
                        (MergedMacro){outcome->symbol, new_macro(preprocessor, MACRO_UNDECIDED)});
        add_possibility(preprocessor, all.items[position].macro, outcome->macro);
        all.items[position].branches++;
    }
    vector_each (merged, &all) {
        Macro *macro = merged->macro;
        macro->decider = conditional->decider;
        if (merged->branches < conditional->branches)
            add_possibility(preprocessor, macro, merged->symbol->macro);
        set_macro(preprocessor, merged->symbol,
                  macro->possibilities.count == 1 ? macro->possibilities.items[0] : macro);
    }
}

const Macro *macro_choose(const Symbol *symbol, MacroChoices *choices)
{
    const Macro *macro = symbol->macro;
    if (!macro || macro->kind != MACRO_UNDECIDED)
        return macro;
    vector_each (choice, choices)
        if (choice->macro == macro)
            return macro->possibilities.items[choice->chosen];
    // This many have more combinations than are tried, so the caller will give up.
    if (choices->count < MOST_MACRO_CHOICES)
        vector_push(choices, (MacroChoice){macro, 0, macro->possibilities.count});
    return macro->possibilities.items[0];
}

Symbol *macro_decider(const MacroChoices *choices)
{
    return choices->items[0].macro->decider;
}

bool macro_next_choices(MacroChoices *choices)
{
    while (choices->count && ++vector_last(choices)->chosen == vector_last(choices)->count)
        choices->count--;
    return choices->count > 0;
}
