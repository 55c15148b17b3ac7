// Shows what came of a command: on the status line if it is brief, and otherwise in the pager.
#include "ui/tui/explorer.h"

#include "base/clock.h"
#include "ui/redirect.h"
#include "ui/text/render.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/widgets/prompt.h"

#include <string.h>

// What the status line can hold; more goes to the pager.
enum { MESSAGE_MOST_LINES = 2, MESSAGE_MOST_BYTES = 220 };
// Longer lists would hold up the keys.
enum { QUICK_ROWS = 1000 };
// The keys wait for a program after `|`.
enum { FILTER_SECONDS = 5 };

typedef struct PendingOutput {
    Result result;
    char *title, *text;
    bool opens;                 // the pager, by itself
    unsigned long keys_pressed; // when its command began
    Task *task;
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

static bool is_in_time(void *deadline)
{
    poll(NULL, 0, CHILD_CHECK_MS);
    return clock_now() < *(double *)deadline;
}

void output_redirect(Explorer *explorer, Result *result, const CommandLine *pending)
{
    const Statement *statement = &pending->statements.items[pending->next - 1];
    SCOPED Text text = {0}, shown = {0};
    render_result(result->command ? result->command->name : NULL, result->data, result->manner.json,
                  &text);
    double deadline = clock_now() + FILTER_SECONDS;
    Error error;
    Status status = redirect_send(explorer->workspace, statement, &text, &shown,
                                  (ChildWatch){is_in_time, &deadline, true}, &error);
    const Redirect *last = vector_last(&statement->redirects);
    result->status = status > result->status ? status : result->status;
    text_clear(&explorer->message);
    if (status == STATUS_ERROR)
        explorer_say(explorer, STYLE_BAD, "error: %s%s; O shows the output", error.message,
                     clock_now() < deadline ? "" : " (only tunescope --shell waits for slow ones)");
    else if (last->kind != REDIRECT_PIPE && status == STATUS_OK)
        text_printf(&shown, "Wrote %s.", last->words.items[0]);
    else if (!shown.length)
        text_append(&shown, "There is no output.");
    Text *kept = status == STATUS_ERROR ? &text : &shown;
    while (kept->length && kept->data[kept->length - 1] == '\n')
        kept->data[--kept->length] = '\0';
    PendingOutput *output = xmalloc(sizeof *output);
    *output = (PendingOutput){{.status = result->status},
                              xstrdup(text_view(&explorer->echo)),
                              display_expand_tabs(text_view(kept)),
                              status != STATUS_ERROR,
                              pending->keys_pressed};
    show(explorer, output);
}

int output_descriptor(const Explorer *explorer)
{
    return explorer->outputs.count ? task_descriptor(explorer->outputs.items[0]->task) : -1;
}

bool output_serve(Explorer *explorer)
{
    PendingOutput **outputs = explorer->outputs.items;
    if (!explorer->outputs.count || !task_serve(outputs[0]->task, &(Strings){0}))
        return false;
    task_free(outputs[0]->task);
    explorer_echo(explorer, outputs[0]->title);
    show(explorer, outputs[0]);
    memmove(outputs, outputs + 1, --explorer->outputs.count * sizeof(PendingOutput *));
    return true;
}
