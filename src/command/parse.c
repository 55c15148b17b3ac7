#include "command/parse.h"

#include "command/overwrite.h"
#include "command/table.h"

#include <ctype.h>
#include <string.h>

bool parse_is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

static const Option *find_in(const Option *options, const char *word)
{
    size_t length = strcspn(word + 2, "=");
    for (const Option *option = options; option && option->name; option++) {
        bool matches = word[1] == '-' ? strlen(option->name) == length &&
                                            !strncasecmp(option->name, word + 2, length)
                                      : option->letter == word[1] && !word[2];
        if (matches)
            return option;
    }
    return NULL;
}

const Option *parse_find_option(const Command *command, const char *word)
{
    const Option *own = command ? find_in(command->options, word) : NULL;
    return own ? own : find_in(global_options, word);
}

// Before the command is known, an option is looked for in all of them.
static bool takes_next_word(const char *word)
{
    const Option *option = find_in(global_options, word);
    for (const CommandGroup *group = command_groups; group->title && !option; group++)
        for (const Command *command = group->commands; command->name && !option; command++)
            option = find_in(command->options, word);
    return option && option->value && !strchr(word, '=');
}

static size_t next_plain_word(const Strings *words, size_t from)
{
    while (from < words->count && parse_is_option(words->items[from]))
        from += 1 + takes_next_word(words->items[from]);
    return from;
}

// The whole name of a two-word command that starts at `first`, or NULL. The caller frees it.
static char *name_pair(const Strings *words, size_t first, size_t *second)
{
    *second = next_plain_word(words, first + 1);
    if (*second >= words->count || !table_has_family(words->items[first]))
        return NULL;
    return xasprintf("%s %s", words->items[first], words->items[*second]);
}

const Command *parse_find_command(const Strings *words, size_t *first, size_t *last)
{
    for (*first = next_plain_word(words, 0); *first < words->count;
         *first = next_plain_word(words, *first + 1)) {
        SCOPED char *pair = name_pair(words, *first, last);
        const Command *command = pair ? table_find(pair) : NULL;
        if (command)
            return command;
        *last = *first;
        command = table_find(words->items[*first]);
        if (command || table_has_family(words->items[*first]))
            return command;
    }
    return NULL;
}

static bool fail_unknown_option(const Command *command, const char *word, Error *error)
{
    SCOPED_STRINGS Strings known = {0};
    for (const Option *option = command ? command->options : NULL; option && option->name; option++)
        strings_printf(&known, "--%s", option->name);
    for (const Option *option = global_options; option->name; option++)
        strings_printf(&known, "--%s", option->name);
    SCOPED char *name = xstrndup(word, strcspn(word, "="));
    Names names = names_from_strings("option", &known);
    const char *nearest = names_nearest(&names, name);
    if (nearest)
        return error_set(error, ERROR_USAGE, "unknown option '%s'; did you mean '%s'?", name,
                         nearest);
    return error_set(error, ERROR_USAGE, "unknown option '%s'; see 'help%s%s'", name,
                     command ? " " : "", command ? command->name : "");
}

static bool take_option(const Strings *words, size_t *position, Parsed *parsed, Error *error)
{
    const Command *command = parsed->invocation.command;
    size_t start = *position;
    const char *word = words->items[start], *value = strchr(word, '=');
    const Option *option = parse_find_option(command, word);
    if (!option)
        return fail_unknown_option(command, word, error);
    if (value && !option->value)
        return error_set(error, ERROR_USAGE, "--%s takes no value", option->name);
    if (option->value && !value && start + 1 == words->count)
        return error_set(error, ERROR_USAGE, "--%s needs a value: %s", option->name, option->value);
    value = value ? value + 1 : option->value ? words->items[++*position] : NULL;
    bool own = command && find_in(command->options, word);
    Invocation *owner = own ? &parsed->invocation : &parsed->globals;
    vector_push(&owner->options, (OptionUse){option, xstrdup(value)});
    for (size_t i = start; i <= *position && own; i++)
        strings_add(&parsed->own_words, words->items[i]);
    return true;
}

static bool check_arguments(const Parsed *parsed, Error *error)
{
    const Command *command = parsed->invocation.command;
    const Strings *arguments = &parsed->invocation.arguments;
    int count = (int)arguments->count;
    if (invocation_has(&parsed->globals, "help") ||
        (count >= command->least_arguments && count <= command->most_arguments))
        return true;
    const char *usage = command->arguments;
    if (count < command->least_arguments)
        return error_set(error, ERROR_USAGE, "an argument is missing; usage: %s %s", command->name,
                         usage);
    return error_set(error, ERROR_USAGE, "'%s' is one argument too many; usage: %s %s",
                     arguments->items[command->most_arguments], command->name, usage);
}

static bool fail_unknown_member(const Strings *words, size_t first, Error *error)
{
    size_t second;
    SCOPED char *pair = name_pair(words, first, &second);
    return table_unknown(pair ? pair : words->items[first], error);
}

// Before the words are parsed, which may fail.
static bool has_flag(const Strings *words, const char *flag)
{
    for (size_t i = 0; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (strcasecmp(words->items[i], flag) == 0)
            return true;
    return false;
}

bool parse_words(const Strings *words, Parsed *parsed, Error *error)
{
    *parsed = (Parsed){0};
    size_t first, last;
    const Command *command = parsed->invocation.command = parse_find_command(words, &first, &last);
    size_t lead = next_plain_word(words, 0);
    parsed->manner = (Manner){lead < words->count && strcasecmp(words->items[lead], "try") == 0,
                              has_flag(words, "--json"), has_flag(words, "--background")};
    bool family_only = !command && first < words->count;
    bool asks_help = has_flag(words, "--help") || has_flag(words, "-h");
    if (family_only && !asks_help)
        return fail_unknown_member(words, first, error);
    if (command)
        parsed->own_words = strings_split(command->name, " ");

    bool options_ended = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        if ((command && (i == first || i == last)) || (i == lead && parsed->manner.tolerated))
            continue;
        if (!options_ended && strcmp(word, "--") == 0) {
            options_ended = true;
            strings_add(&parsed->own_words, word);
        } else if (!options_ended && parse_is_option(word)) {
            if (!take_option(words, &i, parsed, error))
                return false;
        } else if (command && i > first) {
            // Or we would take the program's options for ours.
            if (command->runs_program && !options_ended && i + 1 < words->count &&
                (int)parsed->invocation.arguments.count + 1 >= command->least_arguments)
                return error_set(error, ERROR_USAGE, "put -- before the program; usage: %s %s",
                                 command->name, command->arguments);
            strings_add(&parsed->invocation.arguments, word);
            strings_add(&parsed->own_words, word);
        } else {
            strings_add(&parsed->globals.arguments, word);
        }
    }
    parsed->manner.takes_stdout = command && overwrite_takes_stdout(&parsed->invocation);
    return !command || check_arguments(parsed, error);
}

void parsed_sort_settings(Parsed *parsed)
{
    Invocation sorted = {0};
    for (const Option *option = global_options; option->name; option++)
        vector_each (use, &parsed->globals.options)
            if (use->option == option)
                vector_push(&sorted.options, *use);
    vector_free(&parsed->globals.options);
    parsed->globals.options = sorted.options;
}

void parsed_free(Parsed *parsed)
{
    invocation_free(&parsed->invocation);
    invocation_free(&parsed->globals);
    strings_free(&parsed->own_words);
}
