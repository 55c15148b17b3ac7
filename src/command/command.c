#include "command/command.h"

#include "base/number.h"

#include <string.h>

static const OptionUse *last_use(const Invocation *invocation, const char *option)
{
    const OptionUse *last = NULL;
    vector_each (use, &invocation->options)
        if (strcmp(use->option->name, option) == 0)
            last = use;
    return last;
}

bool invocation_has(const Invocation *invocation, const char *option)
{
    return last_use(invocation, option) != NULL;
}

const char *invocation_value(const Invocation *invocation, const char *option)
{
    const OptionUse *use = last_use(invocation, option);
    return use ? use->value : NULL;
}

void invocation_values(const Invocation *invocation, const char *option, Strings *values)
{
    vector_each (use, &invocation->options)
        if (strcmp(use->option->name, option) == 0)
            strings_add(values, use->value);
}

static bool blame_option(const char *option, Error *error)
{
    error->code = ERROR_USAGE;
    return error_prefix(error, "--%s", option);
}

bool invocation_integer(const Invocation *invocation, const char *option, int64_t least,
                        int64_t most, int64_t *value, Error *error)
{
    const char *text = invocation_value(invocation, option);
    return !text || number_parse_integer(text, least, most, value, error) ||
           blame_option(option, error);
}

bool invocation_duration(const Invocation *invocation, const char *option, double *seconds,
                         Error *error)
{
    const char *text = invocation_value(invocation, option);
    return !text || number_parse_duration(text, seconds, error) || blame_option(option, error);
}

bool invocation_choice(const Invocation *invocation, const char *option, const Names *names,
                       int *value, Error *error)
{
    const char *text = invocation_value(invocation, option);
    int position = text ? names_require(names, text, error) : *value;
    if (text && position < 0)
        return blame_option(option, error);
    *value = position;
    return true;
}

const char *invocation_argument(const Invocation *invocation, size_t position)
{
    return position < invocation->arguments.count ? invocation->arguments.items[position] : NULL;
}

Invocation invocation_copy(const Invocation *invocation)
{
    Invocation copy = {invocation->command, strings_copy(&invocation->arguments)};
    vector_each (use, &invocation->options)
        vector_push(&copy.options, (OptionUse){use->option, xstrdup(use->value)});
    return copy;
}

void invocation_free(Invocation *invocation)
{
    strings_free(&invocation->arguments);
    vector_each (use, &invocation->options)
        free(use->value);
    vector_free(&invocation->options);
}

void outcome_say(Outcome *outcome, const char *format, ...)
{
    Text message = {0};
    text_printf_arguments(&message, format);
    cJSON_DeleteItemFromObjectCaseSensitive(outcome->data, "message");
    json_add_owned(outcome->data, "message", text_take(&message));
}

void outcome_note(Outcome *outcome, const char *format, ...)
{
    SCOPED Text note = {0};
    text_printf_arguments(&note, format);
    cJSON *notes = json_get(outcome->data, "notes");
    if (!notes)
        notes = cJSON_AddArrayToObject(outcome->data, "notes");
    cJSON_AddItemToArray(notes, cJSON_CreateString(text_view(&note)));
}

void outcome_take_notes(Outcome *outcome, Strings *notes)
{
    vector_each (note, notes)
        outcome_note(outcome, "%s", *note);
    strings_free(notes);
}
