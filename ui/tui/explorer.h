// The explorer's state, and what the files of this folder offer each other and the views.
#pragma once

#include "base/shell_words.h"
#include "command/rows.h"
#include "command/workspace.h"
#include "ui/tui/terminal/input.h"
#include "ui/tui/views/times_table.h"
#include "ui/tui/views/view.h"

typedef enum { VIEW_DEVICES, VIEW_LAYERS, VIEW_TUNING, VIEW_CACHE, VIEW_MERGE, VIEW_COUNT } ViewId;

typedef enum {
    ORIGIN_START, // the explorer's own, at start: only failures are reported
    ORIGIN_KEY,
    ORIGIN_PROMPT,
    ORIGIN_VIEW, // a view's query: it isn't reported or recorded, and yields to the user's commands
} CommandOrigin;

// A line of commands, which run one after another until one fails.
typedef struct {
    Statements statements;
    size_t next;
    CommandOrigin origin;
    int job_id;                 // of the job that it waits for, or 0
    unsigned long keys_pressed; // when it began
    double started;
    struct PendingOutput *redirection; // that it waits for, or NULL
    bool is_queued;                    // it has said that it waits for the device
} CommandLine;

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

typedef struct {
    TimesReading *reading;
    Task *task;           // that makes it, or NULL
    const Device *device; // these two are the context's, as the files were last looked at
    unsigned long revision;
    double started, due;
} TimesReader;

struct Explorer {
    Workspace *workspace;
    View *views[VIEW_COUNT];
    View *hidden_layers; // of layers_view and rows_view, the one that isn't among those
    ViewId current, previous;
    VECTOR(View *) overlays;    // results, help and the like, the last on top
    VECTOR(Question) questions; // the last is being asked
    VECTOR(Button) buttons;
    bool too_small;

    VECTOR(CommandLine) lines;
    Text held_line;     // typed, and waiting for the answer to a question
    Text echo, message; // on the status line: the latest command, and what came of it
    Style message_style;
    Text start_errors;                      // so far, since each would otherwise hide the last
    char *output_title, *output;            // the latest long output, or NULL
    VECTOR(struct PendingOutput *) outputs; // that threads are turning into text

    TimesReader reader;
    TimesTable times;

    CommandOrigin result_origin; // during on_result
    bool query_was_displaced;    // a view's was cancelled for a command, and not by the user

    Keys typed_ahead; // they wait for a file to open
    const Key *key;   // the one being handled
    unsigned long keys_pressed;
    bool exiting; // as soon as the jobs have ended
    int exit_status;
};

extern const ViewType devices_view, layers_view, rows_view, tuning_view, cache_view, merge_view;

// explorer.c

Explorer *explorer_new(Workspace *workspace);
void explorer_free(Explorer *explorer);
// The view that has the keys: the top overlay, else the current one.
View *explorer_top(const Explorer *explorer);
// Puts the Layers view for the open kind of row in its place.
void explorer_follow_rows(Explorer *explorer);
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

// actions.c

typedef struct {
    const char *title;
    const Action *actions;
} ActionGroup;

enum { MAX_ACTION_GROUPS = 5 };

// Those in force in the top view, in the order in which a key is looked up. Returns how many.
size_t actions_in_force(const Explorer *explorer, ActionGroup groups[MAX_ACTION_GROUPS]);
// The first action of the key that applies. Otherwise NULL, and if the key is bound, the reason.
const Action *actions_find(const Explorer *explorer, const char *key, const char **missing);
void actions_perform(Explorer *explorer, const Action *action);

// For the views that give them another key.
void actions_page_down(View *view);
void actions_close_overlay(View *view);

// runner.c

// Echoes the line and runs it. Whatever follows a job in it runs when that job has ended.
void runner_run(Explorer *explorer, CommandOrigin origin, const char *format, ...)
    PRINTF_LIKE(3, 4);
void runner_serve(Explorer *explorer);
// A line whose command is opening a file or a device, or waits to; or NULL.
const CommandLine *runner_opening(const Explorer *explorer);
// Cancels the jobs, and drops the commands that wait.
void runner_cancel_all(Explorer *explorer);

// output.c

// Takes over the result's data. The pager opens by itself only for a `pending` line, which may be
// NULL. A large result is turned into text by a thread, and shown by output_serve.
void output_show(Explorer *explorer, Result *result, const CommandLine *pending);
// In its place, for a statement with `|` or `>`. The line waits for that, and ends if it fails.
void output_redirect(Explorer *explorer, Result *result, CommandLine *pending);
// Returns whether there were any.
bool output_cancel_redirections(Explorer *explorer);
// Readable when the latest output is ready; or -1.
int output_descriptor(const Explorer *explorer);
// Returns whether it showed anything.
bool output_serve(Explorer *explorer);

// keys.c

// Handles the keys that were typed ahead, as far as it can, and then these, which arrived together.
// Returns whether the screen may have changed.
bool keys_handle(Explorer *explorer, const Keys *keys);

// confirm_unsaved.c

// Whether the view has edits that no file has.
bool view_has_unsaved(const Explorer *explorer, ViewId view);
// Runs a typed line, or first asks, if it would replace unsaved layers.
void confirm_and_run(Explorer *explorer, const char *line);
// Asks before it runs the line. Takes over `text`.
void confirm_line(Explorer *explorer, const char *title, char *text, const char *line);
// After `quit`: starts to leave, or asks about what is unsaved.
void confirm_quit(Explorer *explorer);
// Cancels the jobs. The main loop ends when they have.
void explorer_quit(Explorer *explorer);

// cache_watch.c

typedef struct {
    int descriptor; // readable when something happened in the file's folder
    int folder;     // inotify's watch, or -1
    char *path;
    bool has_events;
} CacheWatch;

CacheWatch cache_watch_new(void);
void cache_watch_free(CacheWatch *watch);
// Follows the open cache, and merges in what others wrote to it. Returns whether it changed.
bool cache_watch_serve(CacheWatch *watch, Explorer *explorer);

// times_reader.c

// Starts a reading that is due, and takes in one that has ended. Returns whether it did the latter.
bool times_reader_serve(Explorer *explorer);
// Whether a command that shows times should wait. None waits for what is still being measured.
bool times_reader_is_behind(Explorer *explorer);
void times_reader_stop(TimesReader *reader);
bool explorer_device_is_busy(const Explorer *explorer);

// screen.c

// Lays out and draws the next picture, without showing it.
void screen_compose(Explorer *explorer);
void screen_show(Explorer *explorer);

// bars.c

// The tabs, and what is open.
void bars_draw_header(Explorer *explorer, Rect line);
// The latest command, its message and any job's progress, on the last line of `area`. A long
// message takes the lines above it.
void bars_draw_status(const Explorer *explorer, Rect area);
void bars_draw_keys(Explorer *explorer, Rect line);
// In place of the keys while the prompt is open: the usage of the command being typed.
void bars_draw_prompt_hint(const Explorer *explorer, Rect line);
// A key and its label, which a click presses. `key` ends at a space.
void bars_draw_button(Explorer *explorer, Pen *pen, const char *key, const char *label);
