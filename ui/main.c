// Reads the command line, and starts the front that it asks for.
#include "base/file.h"
#include "command/table.h"
#include "exec/worker.h"
#include "ui/batch.h"
#include "ui/shell.h"
#include "ui/text/display.h"
#include "ui/tui/tui.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef enum { FRONT_COMMAND, FRONT_TEXT, FRONT_SCRIPT, FRONT_SHELL, FRONT_EXPLORER } Front;

static bool choose_front(const Parsed *parsed, Front *front, Error *error)
{
    const Invocation *globals = &parsed->globals;
    if (invocation_has(globals, "help")) {
        *front = FRONT_COMMAND;
        return true;
    }
    // A word that is neither a command nor a file is more likely a misspelt command.
    vector_each (file, &globals->arguments)
        if (!file_exists(*file) && !strpbrk(*file, "./:"))
            return table_unknown(*file, error);
    const bool asked[] = {parsed->invocation.command != NULL, invocation_has(globals, "commands"),
                          invocation_has(globals, "file"), invocation_has(globals, "shell")};
    int count = 0;
    *front = !isatty(STDIN_FILENO)   ? FRONT_SCRIPT
             : isatty(STDOUT_FILENO) ? FRONT_EXPLORER
                                     : FRONT_SHELL;
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        count += asked[i];
        *front = asked[i] ? (Front)i : *front;
    }
    return count <= 1 ||
           error_set(error, ERROR_USAGE, "give only one of a command, -c, -f and --shell");
}

// A setting prints nothing but its notes, unless it fails.
static Status apply_setting(Console *console, const OptionUse *setting)
{
    Result result = dispatch_setting(console->workspace, setting);
    console_await(console, &result);
    if (result.status != STATUS_OK)
        return console_print(console, &result, NULL);
    const cJSON *note;
    cJSON_ArrayForEach (note, json_get(result.data, "notes"))
        console_remark(console, "note: %s", note->valuestring);
    result_free(&result);
    return STATUS_OK;
}

// The explorer opens files itself, after its first screen; they are left for it in `deferred`.
static Status apply_settings(Console *console, const Invocation *globals, Strings *deferred)
{
    Status status = STATUS_OK;
    for (const Option *option = global_options; option->name; option++) {
        bool opens = strcmp(option->name, "open") == 0;
        VECTOR(OptionUse) uses = {0};
        vector_each (use, &globals->options)
            if (use->option == option)
                vector_push(&uses, *use);
        for (size_t i = 0; i < globals->arguments.count && opens; i++)
            vector_push(&uses, (OptionUse){option, globals->arguments.items[i]});
        for (size_t i = 0; i < uses.count && status == STATUS_OK; i++) {
            if (opens && deferred)
                strings_add(deferred, uses.items[i].value);
            else
                status = apply_setting(console, &uses.items[i]);
        }
        vector_free(&uses);
    }
    return status;
}

static Status run_text(Console *console, const Invocation *globals)
{
    Strings parts = {0};
    Text text = {0};
    invocation_values(globals, "commands", &parts);
    vector_each (part, &parts)
        text_printf(&text, "%s\n", *part);
    Status status = batch_run_text(console, text.data, "-c", invocation_has(globals, "keep-going"));
    text_free(&text);
    strings_free(&parts);
    return status;
}

static Status run_script(Console *console, const Invocation *globals)
{
    const char *path = invocation_value(globals, "file");
    bool keep_going = invocation_has(globals, "keep-going");
    if (!path || strcmp(path, "-") == 0)
        return batch_run_stream(console, STDIN_FILENO, "stdin", keep_going);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        Error error;
        error_errno(&error, "can't read %s", path);
        return console_print_error(console, &error, NULL);
    }
    Status status = batch_run_stream(console, descriptor, path, keep_going);
    close(descriptor);
    return status;
}

static int run_front(Console *console, const Parsed *parsed, Front front)
{
    Strings files = {0};
    int status =
        (int)apply_settings(console, &parsed->globals, front == FRONT_EXPLORER ? &files : NULL);
    if (status == STATUS_OK)
        status = front == FRONT_COMMAND  ? (int)batch_run_command(console, parsed)
                 : front == FRONT_TEXT   ? (int)run_text(console, &parsed->globals)
                 : front == FRONT_SCRIPT ? (int)run_script(console, &parsed->globals)
                 : front == FRONT_SHELL  ? (int)shell_run(console)
                                         : tui_run(console->workspace, &files);
    strings_free(&files);
    return status;
}

// Otherwise the next file opened would become a standard stream, and be written to as one.
static void fill_closed_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

// All that counts of the user's locale is whether it is UTF-8: in some, the decimal point is a
// comma, or I is not the capital of i. Readline sets the locale again, from the environment.
static void choose_locale(void)
{
    setlocale(LC_CTYPE, "");
    unsetenv("LC_ALL");
    setenv("LC_CTYPE", display_is_utf8() ? "C.UTF-8" : "C", true);
    setlocale(LC_CTYPE, "");
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], WORKER_OPTION) == 0)
        return worker_main(argc, argv);
    fill_closed_streams();
    choose_locale();

    Strings words = {0};
    for (int i = 1; i < argc; i++)
        strings_add(&words, argv[i]);
    Console console = console_new(workspace_new(), strings_contain(&words, "--json"));
    Parsed parsed;
    Front front = FRONT_COMMAND;
    Error error;
    int status = STATUS_OK;
    if (!parse_words(&words, &parsed, &error) || !choose_front(&parsed, &front, &error)) {
        status = (int)console_print_error(&console, &error, NULL);
    } else if (invocation_has(&parsed.globals, "version")) {
        puts(console.json ? "{\"version\":\"" TUNESCOPE_VERSION "\"}"
                          : "tunescope " TUNESCOPE_VERSION);
    } else {
        status = invocation_has(&parsed.globals, "help") ? (int)batch_run_command(&console, &parsed)
                                                         : run_front(&console, &parsed, front);
    }
    parsed_free(&parsed);
    workspace_free(console.workspace);
    strings_free(&words);
    return status;
}
