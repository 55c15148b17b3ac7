// Shows what came of a command: on the status line if it is brief, and otherwise in the pager.
#include "ui/tui/explorer.h"

#include "ui/redirect.h"
#include "ui/text/render.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/widgets/prompt.h"

#include <string.h>

// What the status line can hold; more goes to the pager.
enum { MESSAGE_MOST_LINES = 2, MESSAGE_MOST_BYTES = 220 };
// Longer lists would hold up the keys.
enum { QUICK_ROWS = 1000 };

typedef struct PendingOutput {
    Result result;
    char *title, *text;
    bool opens;                 // the pager, by itself
    unsigned long keys_pressed; // when its command began
    Task *task;

    // With `|` or `>`. The statement is its line's, which waits.
    Statement redirected;
    Text whole, filtered;
    Status filter_status;
} PendingOutput;

static bool is_large(const cJSON *data)
{
    size_t rows = 0;
    json_each (member, data)
        for (const cJSON *row = member->child; row && rows <= QUICK_ROWS; row = row->next)
            rows++;
    return rows > QUICK_ROWS;
}

// It frees the data too, which takes about as long.
static void make_text(Task *task, void *context)
{
    (void)task;
    PendingOutput *output = context;
    Result *result = &output->result;
    SCOPED char *text =
        !result->data ? xasprintf("%s%s", result->status == STATUS_ERROR ? "error: " : "",
                                  result->error.message)
        : result->manner.json
            ? cJSON_Print(result->data)
            : render_text(result->command ? result->command->name : NULL, result->data);
    for (size_t length = strlen(text); length && text[length - 1] == '\n';)
        text[--length] = '\0';
    output->text = display_expand_tabs(text);
    result_free(result);
}

static bool is_brief(const char *text)
{
    if (strnlen(text, MESSAGE_MOST_BYTES + 1) > MESSAGE_MOST_BYTES)
        return false;
    size_t lines = 1;
    for (const char *end = text; (end = strchr(end, '\n')); end++)
        lines++;
    // Two spaces in a row are a table's.
    return lines <= MESSAGE_MOST_LINES && !strstr(text, "  ");
}

// If the user has typed on since, a pane that opened now would take keys meant for the view.
static bool is_awaited(const Explorer *explorer, const PendingOutput *output)
{
    return output->opens && output->keys_pressed == explorer->keys_pressed &&
           prompt_kind() == PROMPT_CLOSED;
}

// Frees the output. A message that a view has set stays.
static void show(Explorer *explorer, PendingOutput *output)
{
    Status status = output->result.status;
    Style style = status == STATUS_OK      ? STYLE_PLAIN
                  : status == STATUS_ERROR ? STYLE_BAD
                                           : STYLE_WARNING;
    if (is_brief(output->text) && !explorer->message.length) {
        explorer_say(explorer, style, "%s", output->text);
        free(output->title);
        free(output->text);
    } else {
        free(explorer->output_title);
        free(explorer->output);
        explorer->output_title = output->title;
        explorer->output = output->text;
        if (is_awaited(explorer, output))
            pager_open(explorer, output->title, output->text);
        else if (!explorer->message.length)
            explorer_say(explorer, style, "%s; O shows the output",
                         status == STATUS_OK      ? "done"
                         : status == STATUS_ERROR ? "failed"
                                                  : "ended");
    }
    free(output);
}

void output_show(Explorer *explorer, Result *result, const CommandLine *pending)
{
    PendingOutput *output = xmalloc(sizeof *output);
    *output =
        (PendingOutput){*result, xstrdup(text_view(&explorer->echo)), .opens = pending != NULL,
                        .keys_pressed = pending ? pending->keys_pressed : 0};
    result->data = NULL;
    if (is_large(output->result.data)) {
        output->task = task_start(make_text, output);
        vector_push(&explorer->outputs, output);
    } else {
        make_text(NULL, output);
        show(explorer, output);
    }
}

static bool is_wanted(void *task)
{
    return poll(&(struct pollfd){task_cancel_descriptor(task), POLLIN, 0}, 1, CHILD_CHECK_MS) <= 0;
}

static void run_filters(Task *task, void *context)
{
    PendingOutput *output = context;
    Result *result = &output->result;
    render_result(result->command ? result->command->name : NULL, result->data, result->manner.json,
                  &output->whole);
    result_free(result);
    text_append_bytes(&output->filtered, text_view(&output->whole), output->whole.length);
    output->filter_status = redirect_filter(&output->redirected, &output->filtered, true,
                                            (ChildWatch){is_wanted, task, true}, &result->error);
}

void output_redirect(Explorer *explorer, Result *result, CommandLine *pending)
{
    PendingOutput *output = xmalloc(sizeof *output);
    *output = (PendingOutput){*result, xstrdup(text_view(&explorer->echo)),
                              .keys_pressed = pending->keys_pressed,
                              .redirected = pending->statements.items[pending->next - 1]};
    result->data = NULL;
    output->task = task_start(run_filters, output);
    vector_push(&explorer->outputs, output);
    pending->redirection = output;
    const Redirect *first = output->redirected.redirects.items;
    if (first->kind == REDIRECT_PIPE)
        explorer_say(explorer, STYLE_PLAIN, "%s is running; Ctrl-c stops it",
                     first->words.items[0]);
}

// Writes the file, settles what to show, and lets the line go on.
static void end_redirection(Explorer *explorer, PendingOutput *output)
{
    Result *result = &output->result;
    SCOPED Text whole = output->whole, filtered = output->filtered;
    Status status = task_continue(output->task, &result->error)
                        ? redirect_write(explorer->workspace, &output->redirected, &filtered,
                                         output->filter_status, &result->error)
                        : STATUS_ERROR;
    const Redirect *last = vector_last(&output->redirected.redirects);
    result->status = status > result->status ? status : result->status;
    if (status == STATUS_ERROR) {
        explorer_say(explorer, STYLE_BAD, "error: %s; O shows the output", result->error.message);
    } else if (last->kind != REDIRECT_PIPE) {
        text_clear(&filtered);
        text_printf(&filtered, "Wrote %s.", last->words.items[0]);
    } else if (!filtered.length) {
        text_append(&filtered, "There is no output.");
    }
    Text *kept = status == STATUS_ERROR ? &whole : &filtered;
    while (kept->length && kept->data[kept->length - 1] == '\n')
        kept->data[--kept->length] = '\0';
    output->text = display_expand_tabs(text_view(kept));
    output->opens = status != STATUS_ERROR;
    vector_each (line, &explorer->lines) {
        if (line->redirection != output)
            continue;
        line->redirection = NULL;
        if (result->status != STATUS_OK && !result->manner.tolerated)
            line->next = line->statements.count;
    }
}

bool output_cancel_redirections(Explorer *explorer)
{
    bool any = false;
    vector_each (line, &explorer->lines) {
        if (line->redirection)
            task_cancel(line->redirection->task);
        any |= line->redirection != NULL;
    }
    return any;
}

int output_descriptor(const Explorer *explorer)
{
    return explorer->outputs.count ? task_descriptor((*vector_last(&explorer->outputs))->task) : -1;
}

bool output_serve(Explorer *explorer)
{
    vector_each (place, &explorer->outputs) {
        PendingOutput *output = *place;
        if (!task_serve(output->task, &(Strings){0}))
            continue;
        memmove(place, place + 1,
                (size_t)(vector_last(&explorer->outputs) - place) * sizeof(PendingOutput *));
        explorer->outputs.count--;
        explorer_echo(explorer, output->title);
        if (output->redirected.redirects.count)
            end_redirection(explorer, output);
        task_free(output->task);
        show(explorer, output);
        return true;
    }
    return false;
}
