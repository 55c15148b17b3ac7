// Completion from the command table, for both readline prompts.
#include "command/table.h"

#include "base/words.h"
#include "command/parse.h"
#include "command/workspace.h"
#include "context/rows.h"
#include "layer/spec.h"
#include "model/layers_file.h"
#include "openvino/candidates.h"

#include <string.h>

typedef struct {
    Workspace *workspace;
    const char *prefix;
    Strings *matches;
} Request;

static void offer(Request *request, const char *word)
{
    if (text_starts_with(word, request->prefix) && !strings_contain(request->matches, word))
        strings_add(request->matches, word);
}

static void offer_each(Request *request, Strings *words, const char *before, const char *after)
{
    vector_each (word, words) {
        SCOPED char *whole = xasprintf("%s%s%s", before, *word, after);
        offer(request, whole);
    }
    strings_free(words);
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
    Strings names = {0};
    for (; options && options->name; options++)
        strings_add(&names, options->name);
    offer_each(request, &names, "--", "");
}

static void offer_layers(Request *request, const Strings *words)
{
    const Context *context = request->workspace->context;
    if (context_row_kind(context) != ROWS_LAYERS) {
        vector_each (name, context_row_names(context))
            offer(request, *name);
        return;
    }
    // After a kind, a spec is being typed.
    for (size_t i = 1; i < words->count; i++) {
        int kind = names_find(&kind_names, words->items[i]);
        if (kind >= 0) {
            Strings fields = {0};
            spec_field_names((LayerKind)kind, &fields);
            offer_each(request, &fields, "", "=");
            return;
        }
    }
    vector_each (named, &context->layers)
        if (text_starts_with(named->name, request->prefix))
            strings_add(request->matches, named->name);
}

static void offer_plugin_kernels(Request *request)
{
    static const char *const kinds[] = {"CONVOLUTION", "FULLY_CONNECTED"};
    const OvInstallation *installation =
        context_openvino(request->workspace->context, IGNORE_ERROR);
    for (size_t i = 0; installation && i < COUNT_OF(kinds); i++) {
        Strings names = {0};
        openvino_kernel_names(installation, kinds[i], &names, IGNORE_ERROR);
        offer_each(request, &names, "", "");
    }
}

static void offer_profiles(Request *request)
{
    DeviceList profiles = device_bundled_profiles();
    vector_each (profile, &profiles)
        offer(request, (*profile)->profile_path);
    device_list_free(&profiles);
}

static bool offer_values(Request *request, Completion completion, const char *placeholder,
                         const Strings *words)
{
    Workspace *workspace = request->workspace;
    if (completion == COMPLETE_LAYER) {
        offer_layers(request, words);
        if (strstr(placeholder, "all"))
            offer(request, "all");
    } else if (completion == COMPLETE_KERNEL && workspace->context->openvino.selected) {
        offer_plugin_kernels(request);
    } else if (completion == COMPLETE_KERNEL && context_catalog(workspace->context, IGNORE_ERROR)) {
        vector_each (kernel, &workspace->context->catalogs[workspace->context->catalog_id]->kernels)
            offer(request, (*kernel)->name);
    } else if (completion == COMPLETE_DEVICE) {
        Strings indices = {0};
        vector_each (device, &workspace->context->devices) {
            if ((*device)->index >= 0)
                strings_printf(&indices, "%d", (*device)->index);
            if (*request->prefix)
                offer(request, (*device)->name);
        }
        offer_each(request, &indices, "", "");
        if (text_starts_with(request->prefix, "pro"))
            offer_profiles(request);
    } else if (completion == COMPLETE_COMMAND) {
        offer_commands(request, words->count > 1 ? *vector_last(words) : NULL);
    } else if (completion == COMPLETE_CHOICES) {
        SCOPED_STRINGS Strings choices = strings_split(placeholder, "|[] ");
        vector_each (choice, &choices)
            if (**choice)
                offer(request, *choice);
    } else if (completion == COMPLETE_PATH && text_starts_with(request->prefix, "exa")) {
        Strings examples = {0};
        layers_file_examples(&examples);
        offer_each(request, &examples, "", "");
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
    Strings *words = &vector_last(&statements)->words;
    free(words->items[--words->count]);
    return offer_next(&(Request){workspace, prefix, matches}, words);
}
