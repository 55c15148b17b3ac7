// Reads the command line, and starts the front that it asks for.
#include "base/file.h"
#include "base/shell_words.h"
#include "command/capture/front.h"
#include "command/table.h"
#include "ui/front_ends.h"
#include "ui/signals.h"
#include "ui/text/display.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef enum { FRONT_COMMAND, FRONT_TEXT, FRONT_SCRIPT, FRONT_SHELL, FRONT_EXPLORER } Front;

static bool choose_front(const Parsed *parsed, Front *front, Error *error)
{
    const Invocation *globals = &parsed->globals;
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
    console_begin(console);
    Result result = dispatch_setting(console->workspace, setting);
    console_await(console, &result);
    if (result.status != STATUS_OK)
        return console_print(console, &result, NULL);
    json_each (note, json_get(result.data, "notes"))
        console_remark(console, "note: %s", note->valuestring);
    result_free(&result);
    return STATUS_OK;
}

// The explorer opens files itself, after its first screen; they are left for it in `deferred`.
static Status apply_settings(Console *console, Parsed *parsed, Strings *deferred)
{
    const Option *opening = parse_find_option(NULL, "--open");
    vector_each (file, &parsed->globals.arguments)
        vector_push(&parsed->globals.options, (OptionUse){opening, xstrdup(*file)});
    parsed_sort_settings(parsed);
    Status status = STATUS_OK;
    vector_each (use, &parsed->globals.options) {
        if (use->option == opening && deferred)
            strings_add(deferred, use->value);
        else if (status == STATUS_OK)
            status = apply_setting(console, use);
    }
    return status;
}

static Status run_text(Console *console, const Invocation *globals)
{
    SCOPED_STRINGS Strings parts = {0};
    SCOPED Text text = {0};
    invocation_values(globals, "commands", &parts);
    vector_each (part, &parts)
        text_printf(&text, "%s\n", *part);
    return batch_run_text(console, text.data, "-c", invocation_has(globals, "keep-going"));
}

static Status run_script(Console *console, const Invocation *globals)
{
    const char *path = invocation_value(globals, "file");
    bool keep_going = invocation_has(globals, "keep-going");
    bool is_stdin = !path || strcmp(path, "-") == 0;
    console->workspace->script_path = !is_stdin                      ? path
                                      : file_is_stream("/dev/stdin") ? NULL
                                                                     : "/dev/stdin";
    if (is_stdin)
        return batch_run_stream(console, STDIN_FILENO, "stdin", keep_going);
    // Without blocking, since a named pipe's writer may never come.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        Error error;
        error_errno(&error, "can't read %s", path);
        return console_print_error(console, &error, NULL);
    }
    Status status = batch_run_stream(console, descriptor, path, keep_going);
    close(descriptor);
    return status;
}

static void remark_wait(void *console, const char *message)
{
    console_remark(console, "note: %s", message);
}

static bool is_interrupted(void *console)
{
    return console_take_signals(console);
}

// Whoever started us sees the end of a captured program as it would have seen the program's own.
static int run_one_command(Console *console, const Parsed *parsed)
{
    Status status = batch_run_command(console, parsed);
    int number = console->workspace->program_front->ending_signal;
    if (number && !parsed->manner.tolerated) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signals_run_default(number);
    }
    return (int)status;
}

static int run_front(Console *console, Parsed *parsed, Front front)
{
    console->workspace->full_screen = front == FRONT_EXPLORER;
    if (front != FRONT_EXPLORER)
        lock_set_watcher((LockWatcher){remark_wait, is_interrupted, console});
    SCOPED_STRINGS Strings files = {0};
    Status status = apply_settings(console, parsed, front == FRONT_EXPLORER ? &files : NULL);
    if (status != STATUS_OK)
        return (int)status;
    return front == FRONT_COMMAND  ? run_one_command(console, parsed)
           : front == FRONT_TEXT   ? (int)run_text(console, &parsed->globals)
           : front == FRONT_SCRIPT ? (int)run_script(console, &parsed->globals)
           : front == FRONT_SHELL  ? (int)shell_run(console)
                                   : tui_run(console->workspace, &files);
}

static Status print_version(Console *console)
{
    Outcome outcome = {cJSON_CreateObject()};
    if (console->json)
        json_add_string(outcome.data, "version", TUNESCOPE_VERSION);
    else
        outcome_say(&outcome, "tunescope " TUNESCOPE_VERSION);
    return console_print(console, &(Result){.data = outcome.data}, NULL);
}

static int run_words(Console *console, const Strings *words)
{
    SCOPED_WITH(parsed_free) Parsed parsed = {0};
    Front front = FRONT_COMMAND;
    Error error;
    bool ok = parse_words(words, &parsed, &error);
    bool asks_help = invocation_has(&parsed.globals, "help");
    console->json = parsed.manner.json;
    if (!ok || (!asks_help && !choose_front(&parsed, &front, &error))) {
        words_explain_error(words, &error);
        return (int)console_print_error(console, &error, NULL);
    }
    if (invocation_has(&parsed.globals, "version"))
        return (int)print_version(console);
    return asks_help ? (int)batch_run_command(console, &parsed)
                     : run_front(console, &parsed, front);
}

// Otherwise the next file opened would become a standard stream, and be written to as one.
static void fill_closed_streams(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int main(int argc, char **argv)
{
    fill_closed_streams();
    ProgramFront program_front = {0};
    for (int number = 1; number < NSIG; number++)
        if (signals_is_ignored(number))
            sigaddset(&program_front.ignored_signals, number);
    // Ignoring it is inherited, and would hide why a worker died.
    signal(SIGCHLD, SIG_DFL);
    display_start(isatty(STDOUT_FILENO));

    SCOPED_STRINGS Strings words = {0};
    for (int i = 1; i < argc; i++)
        strings_add(&words, argv[i]);
    Console console = console_new(workspace_new());
    console.workspace->program_front = &program_front;
    int status = run_words(&console, &words);
    bool alone = dispatch_free_abandoned(console.workspace);
    if (alone)
        workspace_free(console.workspace);
    // Now that nothing can be lost, it ends as the other programs of a pipeline do.
    if (console.output == OUTPUT_CLOSED && status != STATUS_ERROR)
        signals_run_default(SIGPIPE);
    status = console.output == OUTPUT_FAILED ? STATUS_ERROR : status;
    if (alone)
        return status;
    // The libraries' destructors must not run under a thread that still uses them.
    fflush(NULL);
    _exit(status);
}
