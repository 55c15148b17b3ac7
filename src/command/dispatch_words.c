// From words to a command: the global options are carried out first.
#include "command/dispatch_internal.h"

#include "base/file.h"
#include "base/shell_words.h"
#include "command/table.h"
#include "context/cache/caches.h"
#include "context/cache/recovery.h"

#include <string.h>

static Result run_simple(Workspace *workspace, const char *name, const Strings *arguments)
{
    Invocation invocation = {.command = table_find(name), .arguments = *arguments};
    SCOPED_STRINGS Strings words = strings_split(name, " ");
    vector_each (argument, arguments)
        strings_add(&words, *argument);
    return dispatch_invocation(workspace, &invocation, &words, (Manner){0}, 0);
}

static Result add_to_history(Workspace *workspace, const char *command, const char *value)
{
    SCOPED char *quoted = words_quote(value);
    strings_printf(&workspace->history, "%s %s", command, quoted);
    workspace->context->revision++;
    return (Result){0};
}

Result dispatch_setting(Workspace *workspace, const OptionUse *setting)
{
    const char *name = setting->option->name;
    // A real device and a cache are only noted, so that a command that needs neither pays for
    // neither.
    if (strcmp(name, "device") == 0 && !text_ends_with(setting->value, ".json")) {
        context_request_device(workspace->context, setting->value);
        return add_to_history(workspace, "device", setting->value);
    }
    if (strcmp(name, "cache") == 0) {
        open_caches_name(workspace->context, setting->value);
        return add_to_history(workspace, "cache open", setting->value);
    }
    bool switches_off = text_starts_with(name, "no-");
    const char *command = switches_off ? name + strlen("no-") : name;
    if (!table_find(command) || !(setting->value || switches_off))
        return (Result){0};
    SCOPED_STRINGS Strings arguments = {0};
    strings_add(&arguments, switches_off ? "off" : setting->value);
    return run_simple(workspace, command, &arguments);
}

Result dispatch_parsed(Workspace *workspace, const Parsed *parsed)
{
    const Command *command = parsed->invocation.command;
    if (invocation_has(&parsed->globals, "help")) {
        SCOPED_STRINGS Strings topic =
            command ? strings_split(command->name, " ") : strings_copy(&parsed->globals.arguments);
        return run_simple(workspace, "help", &topic);
    }
    if (!command)
        return (Result){0};
    return dispatch_invocation(workspace, &parsed->invocation, &parsed->own_words, parsed->manner,
                               0);
}

static Result apply_settings(Workspace *workspace, Parsed *parsed, Strings *notes)
{
    static const char *const starting[] = {"commands", "file", "keep-going", "shell", "version"};
    Error error;
    for (size_t i = 0; i < COUNT_OF(starting); i++) {
        if (invocation_has(&parsed->globals, starting[i])) {
            error_set(&error, ERROR_USAGE, "--%s applies only when starting the program",
                      starting[i]);
            return result_of_error(&error);
        }
    }
    if (parsed->globals.arguments.count && !invocation_has(&parsed->globals, "help")) {
        table_unknown(parsed->globals.arguments.items[0], &error);
        return result_of_error(&error);
    }
    parsed_sort_settings(parsed);
    vector_each (use, &parsed->globals.options) {
        Result result = dispatch_setting(workspace, use);
        // The command that follows depends on the setting.
        if (result.job)
            result = dispatch_await(workspace, result.job, notes);
        if (result.status != STATUS_OK)
            return result;
        const cJSON *note;
        cJSON_ArrayForEach (note, json_get(result.data, "notes"))
            strings_add(notes, note->valuestring);
        result_free(&result);
    }
    return (Result){0};
}

static void pass_notes_on(const Strings *notes, const Result *result)
{
    vector_each (note, notes) {
        if (result->job)
            task_note(result->job->task, "%s", *note);
        else if (result->data)
            outcome_note(&(Outcome){.data = result->data}, "%s", *note);
    }
}

Result dispatch_words(Workspace *workspace, const Strings *words)
{
    Parsed parsed;
    Error error;
    SCOPED_STRINGS Strings notes = {0};
    Result result = parse_words(words, &parsed, &error) ? apply_settings(workspace, &parsed, &notes)
                                                        : result_of_error(&error);
    if (result.status == STATUS_OK)
        result = dispatch_parsed(workspace, &parsed);
    if (result.status == STATUS_OK && !result.data && !result.job)
        result.data = cJSON_CreateObject(); // the words were only settings
    if (result.status == STATUS_ERROR)
        words_explain_error(words, &result.error);
    pass_notes_on(&notes, &result);
    result.manner = parsed.manner;
    parsed_free(&parsed);
    return result;
}

bool dispatch_would_drop_layers(const Workspace *workspace, const Strings *words)
{
    Parsed parsed;
    Error ignored; // running the words reports it
    const Invocation *own = &parsed.invocation;
    bool opens = false;
    if (parse_words(words, &parsed, &ignored)) {
        bool is_open = own->command && strcmp(own->command->name, "open") == 0;
        const char *path =
            is_open ? invocation_argument(own, 0) : invocation_value(&parsed.globals, "open");
        opens = path && !file_has_extension(path, ".json");
    }
    parsed_free(&parsed);
    return opens && context_has_unsaved(workspace->context, UNSAVED_LAYERS);
}
