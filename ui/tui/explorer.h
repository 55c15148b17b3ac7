// The explorer's state, which its parts share.
#pragma once

#include "command/words.h"
#include "command/workspace.h"
#include "ui/tui/terminal/input.h"
#include "ui/tui/views/view.h"

typedef enum { VIEW_DEVICES, VIEW_LAYERS, VIEW_TUNING, VIEW_CACHE, VIEW_MERGE, VIEW_COUNT } ViewId;

typedef enum {
    ORIGIN_START, // the explorer's own, at start: only failures are reported
    ORIGIN_KEY,
    ORIGIN_PROMPT,
} Origin;

// A line of commands, which run one after another until one fails.
typedef struct {
    Statements statements;
    size_t next;
    Origin origin;
    int job_id;                 // of the job that it waits for, or 0
    unsigned long keys_pressed; // when it began
} Run;

typedef struct {
    const char *key, *label;
    const char *command;             // may be NULL
    void (*run)(Explorer *explorer); // may be NULL
} Answer;

typedef struct {
    const char *title;
    char *text;
    const Answer *answers; // ended by one without a key; Esc closes it unanswered
} Question;

// A place on the screen where a click stands for a key.
typedef struct {
    Rect area;
    char key[16];
} Button;

struct Explorer {
    Workspace *workspace;
    View *views[VIEW_COUNT];
    ViewId current, previous;
    VECTOR(View *) overlays;    // results, help and the like, the last on top
    VECTOR(Question) questions; // the last is being asked
    VECTOR(Button) buttons;
    bool too_small;

    VECTOR(Run) runs;
    Text held_line;     // typed, and waiting for the answer to a question
    Text echo, message; // on the status line: the latest command, and what came of it
    Style message_style;
    Text start_errors;               // so far, since each would otherwise hide the last
    char *output_title, *output;     // of the latest command that had much to say, or NULL
    VECTOR(struct Output *) outputs; // that threads are turning into text

    const Catalog *tuned_catalog; // whose kernels the latest `tune` timed, or NULL

    bool heard_key; // the result that the views are hearing of is that of a key's command

    const Key *key; // the one being handled
    unsigned long keys_pressed;
    bool leaving; // as soon as the jobs have ended
    int exit_status;
};

extern const ViewType devices_view, layers_view, tuning_view, cache_view, merge_view;

Explorer *explorer_new(Workspace *workspace);
void explorer_free(Explorer *explorer);
// The view that has the keys: the top overlay, else the current one.
View *explorer_top(const Explorer *explorer);
// Brings the views in sight up to date. Returns whether they have more to do.
bool explorer_update(Explorer *explorer);
// Closes the overlays too.
void explorer_show(Explorer *explorer, ViewId view);
View *explorer_open_overlay(Explorer *explorer, const ViewType *type);
void explorer_close_overlay(Explorer *explorer);
void explorer_say(Explorer *explorer, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
// Shows a command on the status line, in place of the last one and its message.
void explorer_echo(Explorer *explorer, const char *command);
// Takes over `text`.
void explorer_ask(Explorer *explorer, const char *title, char *text, const Answer *answers);
void explorer_close_question(Explorer *explorer);

// Whether the files are still being opened, or the devices listed.
bool explorer_is_starting(const Explorer *explorer);
// The current device, without ever waiting for the list of them. Otherwise NULL, and the reason.
const Device *explorer_device(Explorer *explorer, Error *error);
