#include "ui/redirect.h"

#include "base/file.h"
#include "command/overwrite.h"

#include <stdio.h>

static bool check_form(const Statement *statement, Error *error)
{
    vector_each (redirect, &statement->redirects) {
        if (redirect->kind == REDIRECT_PIPE && !redirect->words.count)
            return error_set(error, ERROR_USAGE, "| needs a program after it");
        if (redirect->kind != REDIRECT_PIPE &&
            (redirect->words.count != 1 || !*redirect->words.items[0] ||
             redirect != vector_last(&statement->redirects)))
            return error_set(error, ERROR_USAGE, "> needs one file after it, and comes last");
    }
    return true;
}

static bool check_file(Workspace *workspace, const Parsed *parsed, const char *path, Error *error)
{
    SCOPED char *folder = file_folder_of(path);
    return (file_exists(folder) ||
            error_set(error, ERROR_IO, "can't write %s: there is no folder %s", path, folder)) &&
           overwrite_check_redirect(workspace, &parsed->invocation, path, error) &&
           overwrite_check_redirect(workspace, &parsed->globals, path, error);
}

bool redirect_check(Workspace *workspace, const Statement *statement, Manner *manner, Error *error)
{
    *manner = (Manner){0};
    if (!statement->redirects.count)
        return true;
    const Redirect *last = vector_last(&statement->redirects);
    SCOPED_WITH(parsed_free) Parsed parsed;
    // Running wrong words reports them.
    bool is_command = parse_words(&statement->words, &parsed, IGNORE_ERROR);
    *manner = parsed.manner;
    return check_form(statement, error) &&
           (!manner->background ||
            error_set(error, ERROR_USAGE, "a command in the background can't be redirected")) &&
           (!is_command || last->kind == REDIRECT_PIPE ||
            check_file(workspace, &parsed, last->words.items[0], error));
}

bool redirect_takes(const Statement *statement, const Result *result)
{
    return statement->redirects.count && result->data && result->status <= STATUS_NO;
}

static bool append_file(const char *path, const Text *text, Error *error)
{
    FILE *file = fopen(path, "ae");
    bool written = file && fwrite(text_view(text), 1, text->length, file) == text->length;
    return (file && fclose(file) == 0 && written) || error_errno(error, "can't write %s", path);
}

static Status run_filter(const Strings *words, Text *text, bool keeps, ChildWatch watch,
                         Error *error)
{
    Text output = {0};
    int status = child_run(words, text, keeps ? &output : NULL, watch, error);
    text_free(text);
    *text = output;
    if (status > STATUS_NO)
        error_set(error, ERROR_IO, "%s failed with status %d%s%.200s", words->items[0], status,
                  watch.detached ? ": " : "", watch.detached ? text_view(text) : "");
    return status < 0 || status > STATUS_NO ? STATUS_ERROR : (Status)status;
}

Status redirect_filter(const Statement *statement, Text *text, bool keeps, ChildWatch watch,
                       Error *error)
{
    const Redirect *last = vector_last(&statement->redirects);
    Status status = STATUS_OK;
    for (const Redirect *pipe = statement->redirects.items;
         pipe <= last && pipe->kind == REDIRECT_PIPE && status != STATUS_ERROR; pipe++) {
        Status own = run_filter(&pipe->words, text, pipe != last || keeps, watch, error);
        status = own > status ? own : status;
    }
    return status;
}

Status redirect_write(Workspace *workspace, const Statement *statement, const Text *text,
                      Status status, Error *error)
{
    const Redirect *last = vector_last(&statement->redirects);
    if (status == STATUS_ERROR || last->kind == REDIRECT_PIPE)
        return status;
    const char *path = last->words.items[0];
    // Most programs exit with 1 when they fail, and then their lack of output must replace nothing.
    if (status == STATUS_NO && !text->length && last->kind == REDIRECT_WRITE && file_exists(path) &&
        !file_is_stream(path)) {
        error_set(error, ERROR_IO,
                  "a program exited with 1 and there is no output, so %s stays as it is", path);
        return STATUS_ERROR;
    }
    // The command may have opened the file.
    bool ok = redirect_check(workspace, statement, &(Manner){0}, error) &&
              (last->kind == REDIRECT_APPEND
                   ? append_file(path, text, error)
                   : file_write_atomic(path, text_view(text), text->length, error));
    return ok ? status : STATUS_ERROR;
}

Status redirect_send(Workspace *workspace, const Statement *statement, const Text *output,
                     ChildWatch watch, Error *error)
{
    SCOPED Text text = {0};
    text_append_bytes(&text, text_view(output), output->length);
    Status status = redirect_filter(statement, &text, false, watch, error);
    return redirect_write(workspace, statement, &text, status, error);
}
