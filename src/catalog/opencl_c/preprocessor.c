// Walks the files, and obeys their directives.
#include "catalog/opencl_c/preprocessor.h"

#include <string.h>

// In tokens copied and bytes spelled. OpenVINO's programs take about one for each of their bytes.
enum { FREE_WORK = 1 << 22, WORK_PER_BYTE = 32, MOST_WORK = 1 << 26 };

void preprocessor_doubt(Preprocessor *preprocessor, const SourceToken *place, const char *format,
                        ...)
{
    if (preprocessor->doubt)
        return;
    Text text = {0};
    text_printf_arguments(&text, format);
    if (place)
        text_printf(&text, " (%s:%u)", preprocessor->files.items[place->file].path, place->line);
    preprocessor->doubt = text_take(&text);
}

bool preprocessor_spend(Preprocessor *preprocessor, size_t work)
{
    size_t most = FREE_WORK + WORK_PER_BYTE * preprocessor->bytes;
    most = most < MOST_WORK ? most : MOST_WORK;
    if ((preprocessor->work += work) > most) {
        preprocessor_doubt(preprocessor, NULL, "it expands to more than %zu tokens", most);
        preprocessor->stopped = true;
    }
    return !preprocessor->stopped;
}

static bool is_skipping(const Preprocessor *preprocessor)
{
    return preprocessor->conditionals.count && vector_last(&preprocessor->conditionals)->skipping;
}

static void add_mark(Preprocessor *preprocessor, SourceTokenType type, const SourceToken *place)
{
    Symbol *decider = vector_last(&preprocessor->conditionals)->decider;
    vector_push(&preprocessor->pending,
                (SourceToken){decider, place->line, place->file, .type = type & 15U});
}

// At #if, #elif or #else.
static void start_branch(Preprocessor *preprocessor, const SourceToken *line, size_t count)
{
    Conditional *conditional = vector_last(&preprocessor->conditionals);
    if (conditional->decider && !conditional->skipping)
        macros_end_branch(preprocessor, conditional);
    bool holds = !conditional->taken;
    Symbol *decider = holds && !token_is(line, "else")
                          ? condition_evaluate(preprocessor, line, count, &holds)
                          : NULL;
    conditional->skipping = !decider && !holds;
    conditional->taken |= !decider && holds;
    if (conditional->decider && !conditional->skipping) {
        add_mark(preprocessor, TOKEN_NEXT_BRANCH, line);
    } else if (decider) {
        conditional->decider = decider;
        conditional->first_change = preprocessor->changes.count;
        add_mark(preprocessor, TOKEN_FIRST_BRANCH, line);
        if (++preprocessor->undecided > DEEPEST_SOURCE_NESTING) {
            preprocessor_doubt(preprocessor, line, "its conditions nest too deeply");
            preprocessor->stopped = true;
        }
    }
}

static void end_conditional(Preprocessor *preprocessor, const SourceToken *line)
{
    Conditional *conditional = vector_last(&preprocessor->conditionals);
    if (conditional->decider) {
        if (!conditional->skipping)
            macros_end_branch(preprocessor, conditional);
        if (!conditional->taken) {
            conditional->branches++;
            add_mark(preprocessor, TOKEN_NEXT_BRANCH, line);
        }
        add_mark(preprocessor, TOKEN_END_BRANCHES, line);
        preprocessor->undecided--;
        macros_merge_branches(preprocessor, conditional);
    }
    vector_free(&conditional->outcomes);
    preprocessor->conditionals.count--;
}

static void obey_pragma(Preprocessor *preprocessor, const SourceToken *line, size_t count)
{
    static const char *const unfollowed[] = {
        "push_macro", "pop_macro", "attribute", "redefine_extname", "weak", "include_alias", "omp"};
    if (count == 2 && token_is(&line[1], "once") && !preprocessor->undecided)
        preprocessor->files.items[line->file].once = true;
    for (size_t i = 1; i < count && i < 3; i++)
        for (size_t j = 0; j < COUNT_OF(unfollowed); j++)
            if (token_is(&line[i], unfollowed[j]))
                preprocessor_doubt(preprocessor, line, "it has #pragma %s", unfollowed[j]);
}

static void obey_in_text(Preprocessor *preprocessor, const SourceToken *line, size_t count)
{
    if (token_is(line, "define") || token_is(line, "undef")) {
        macro_define(preprocessor, line, count);
    } else if (token_is(line, "include")) {
        preprocessor_include(preprocessor, line, count);
    } else if (token_is(line, "pragma")) {
        obey_pragma(preprocessor, line, count);
    } else if (token_is(line, "error")) {
        // In an undecided branch, it only means that the driver takes another.
        if (!preprocessor->undecided)
            preprocessor_doubt(preprocessor, line, "it reaches an #error");
    } else if (!token_is(line, "line") && !token_is(line, "warning") &&
               line->type != TOKEN_NUMBER) {
        preprocessor_doubt(preprocessor, line, "it has the unknown directive #%.40s",
                           line->symbol->text);
    }
    preprocessor->just_tested = NULL;
}

static void obey(Preprocessor *preprocessor, const SourceToken *line, size_t count)
{
    bool ends = token_is(line, "endif");
    if (token_is(line, "if") || token_is(line, "ifdef") || token_is(line, "ifndef")) {
        bool skipping = is_skipping(preprocessor);
        vector_push(&preprocessor->conditionals, (Conditional){.taken = skipping});
        start_branch(preprocessor, line, count);
    } else if (ends || token_is(line, "else") || token_is(line, "elif")) {
        if (preprocessor->conditionals.count ==
            vector_last(&preprocessor->open_files)->conditionals)
            preprocessor_doubt(preprocessor, line, "#%s has no #if", line->symbol->text);
        else if (ends)
            end_conditional(preprocessor, line);
        else
            start_branch(preprocessor, line, count);
    } else if (!is_skipping(preprocessor) || text_starts_with(line->symbol->text, "elif")) {
        // Only some compilers know #elifdef.
        obey_in_text(preprocessor, line, count);
    }
}

static void close_file(Preprocessor *preprocessor)
{
    const FileCursor *open = vector_last(&preprocessor->open_files);
    while (preprocessor->conditionals.count > open->conditionals) {
        const SourceToken *last = vector_last(&preprocessor->files.items[open->file].tokens);
        preprocessor_doubt(preprocessor, last, "an #if has no #endif");
        end_conditional(preprocessor, last);
    }
    preprocessor->open_files.count--;
}

bool preprocessor_read(Preprocessor *preprocessor)
{
    size_t before = preprocessor->pending.count;
    while (preprocessor->pending.count == before && preprocessor->open_files.count &&
           preprocessor_spend(preprocessor, 1)) {
        FileCursor *open = vector_last(&preprocessor->open_files);
        const SourceTokens *tokens = &preprocessor->files.items[open->file].tokens;
        if (open->position == tokens->count) {
            close_file(preprocessor);
            continue;
        }
        const SourceToken *token = &tokens->items[open->position++];
        if (token->sign == '#' && token->starts_line) {
            size_t count = 0;
            for (; open->position < tokens->count && !tokens->items[open->position].starts_line;
                 open->position++)
                count++;
            if (count && preprocessor_spend(preprocessor, count))
                obey(preprocessor, token + 1, count);
        } else if (!is_skipping(preprocessor)) {
            vector_push(&preprocessor->pending, *token);
        }
    }
    return preprocessor->pending.count > before;
}

bool preprocessor_is_at_bracket(const Preprocessor *preprocessor)
{
    if (!preprocessor->open_files.count)
        return false;
    const FileCursor *open = vector_last(&preprocessor->open_files);
    const SourceTokens *tokens = &preprocessor->files.items[open->file].tokens;
    return open->position < tokens->count && tokens->items[open->position].sign == '(';
}

void preprocessor_run(Preprocessor *preprocessor, const char *text, const char *name,
                      const char *options)
{
    preprocessor_open_text(preprocessor, name, text);
    preprocessor_open_options(preprocessor, options);
    macros_expand_files(preprocessor);
}

void preprocessor_free(Preprocessor *preprocessor)
{
    symbols_free(&preprocessor->symbols);
    vector_each (file, &preprocessor->files) {
        free(file->path);
        vector_free(&file->tokens);
    }
    vector_each (conditional, &preprocessor->conditionals)
        vector_free(&conditional->outcomes);
    vector_each (macro, &preprocessor->macros)
        macro_free(*macro);
    vector_free(&preprocessor->files);
    strings_free(&preprocessor->folders);
    strings_free(&preprocessor->includes);
    vector_free(&preprocessor->open_files);
    vector_free(&preprocessor->conditionals);
    vector_free(&preprocessor->macros);
    vector_free(&preprocessor->changes);
    vector_free(&preprocessor->pending);
    vector_free(&preprocessor->output);
    free(preprocessor->folder);
    free(preprocessor->doubt);
}
