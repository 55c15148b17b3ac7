// Completion from the command table, for both readline prompts.
#include "command/table.h"

#include "base/file.h"
#include "base/shell_words.h"
#include "command/dispatch.h"
#include "command/workspace.h"
#include "context/completion.h"

#include <string.h>

typedef struct {
    Workspace *workspace;
    const char *prefix;
    Strings *matches;
    const Strings *line; // the words before it
} Request;

static void offer(Request *request, const char *word)
{
    completion_offer(word, request->prefix, request->matches);
}

// The first words of commands, or with a `family` the second words of its commands.
static void offer_commands(Request *request, const char *family)
{
    SCOPED_STRINGS Strings names = {0};
    table_names(&names);
    vector_each (name, &names) {
        char *second = strchr(*name, ' ');
        if (second)
            *second++ = '\0';
        if (!family || (second && strcmp(*name, family) == 0))
            offer(request, family ? second : *name);
    }
}

static void offer_options(Request *request, const Option *options)
{
    for (; options && options->name; options++) {
        SCOPED char *word = xasprintf("--%s", options->name);
        offer(request, word);
    }
}

// The line's own --open hasn't been carried out, so its file is read into a workspace of its own.
static void offer_layers(Request *request, const Strings *words)
{
    static const char *const settings[] = {"batch", "shape", "open"};
    SCOPED_STRINGS Strings opening = {0};
    for (size_t i = 0; i < request->line->count; i++) {
        const char *word = request->line->items[i], *equals = strchr(word, '=');
        const Option *option = parse_is_option(word) ? parse_find_option(NULL, word) : NULL;
        const char *value = equals                         ? equals + 1
                            : i + 1 < request->line->count ? request->line->items[i + 1]
                                                           : NULL;
        if (option && value && !file_is_stream(value) &&
            names_find(&(Names)NAMES("setting", settings), option->name) >= 0)
            strings_printf(&opening, "--%s=%s", option->name, value);
    }
    Workspace *own = opening.count ? workspace_new() : NULL;
    Result result = own ? dispatch_words(own, &opening) : (Result){0};
    bool opened = own && own->context->layers_origin;
    complete_layer((opened ? own : request->workspace)->context, words, request->prefix,
                   request->matches);
    result_free(&result);
    if (own)
        workspace_free(own);
}

static bool offer_values(Request *request, Completion completion, const char *placeholder,
                         const Strings *words)
{
    Context *context = request->workspace->context;
    if (completion == COMPLETE_LAYER) {
        offer_layers(request, words);
        if (strstr(placeholder, "all"))
            offer(request, "all");
    } else if (completion == COMPLETE_KERNEL) {
        complete_kernel(context, request->prefix, request->matches);
    } else if (completion == COMPLETE_DEVICE) {
        complete_device(context, request->prefix, request->matches);
    } else if (completion == COMPLETE_COMMAND) {
        offer_commands(request, words->count > 1 ? *vector_last(words) : NULL);
    } else if (completion == COMPLETE_CHOICES) {
        SCOPED_STRINGS Strings choices = strings_split(placeholder, "|[] ");
        vector_each (choice, &choices)
            if (**choice)
                offer(request, *choice);
    } else if (completion == COMPLETE_PATH) {
        complete_example(request->prefix, request->matches);
    }
    return (completion == COMPLETE_PATH || completion == COMPLETE_DEVICE) &&
           !request->matches->count;
}

static bool offer_next(Request *request, const Strings *words)
{
    size_t first, last;
    const Command *command = parse_find_command(words, &first, &last);
    const char *previous = words->count ? *vector_last(words) : "";
    const Option *option = parse_is_option(previous) ? parse_find_option(command, previous) : NULL;
    if (option && option->value && !strchr(previous, '='))
        return offer_values(request, option->completion, option->value, &(Strings){0});
    if (request->prefix[0] == '-') {
        offer_options(request, command ? command->options : NULL);
        if (!request->matches->count)
            offer_options(request, global_options);
        return false;
    }
    if (first >= words->count)
        offer_commands(request, NULL);
    else if (first + 1 == words->count)
        offer_commands(request, previous);
    if (!command || !command->most_arguments)
        return false;
    // In "LAYER KERNEL", the second argument is a kernel.
    bool kernel_follows = command->completion == COMPLETE_LAYER &&
                          strstr(command->arguments, "KERNEL") && last + 2 == words->count &&
                          names_find(&kind_names, previous) < 0;
    return offer_values(request, kernel_follows ? COMPLETE_KERNEL : command->completion,
                        command->arguments, words);
}

bool complete_word(Workspace *workspace, const char *before, const char *prefix, Strings *matches)
{
    // A stand-in for the word being typed shows which statement it belongs to.
    SCOPED char *text = xasprintf("%s _", before);
    SCOPED_WITH(statements_free) Statements statements = {0};
    words_split(text, &statements);
    if (!statements.count)
        return false;
    if (vector_last(&statements)->redirects.count)
        return true;
    Strings *words = &vector_last(&statements)->words;
    free(words->items[--words->count]);
    return offer_next(&(Request){workspace, prefix, matches, words}, words);
}
