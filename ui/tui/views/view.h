// What a view is: a table of operations, and a table of actions that feeds its keys, the key bar
// and the help.
#pragma once

#include "command/dispatch.h"
#include "command/workspace.h"
#include "ui/tui/widgets/list.h"

typedef struct Explorer Explorer;
typedef struct View View;

typedef struct {
    const char *keys;  // their names, with spaces between
    const char *label; // on the key bar; NULL keeps it off
    const char *help;
    // The command, with {placeholders}. An action applies only while each of them has a value; of
    // those that share a key, the first that applies is taken.
    const char *command;
    bool asks; // the command is put on the prompt, to be finished there
    // In place of running the command, which may then be NULL or only name what the action needs.
    void (*run)(View *view);
} Action;

typedef struct {
    const char *name;
    // Appends the value as it would be typed. Returns false when there is none.
    bool (*append)(View *view, Text *text);
    const char *missing; // what to tell the user then; with NULL, the key has its usual action
    // In place of `append`, for one that only says whether the action applies.
    bool (*holds)(View *view);
} Placeholder;

typedef struct {
    const char *name;
    size_t size;                     // of the view's own struct, which starts with a View
    const ListType *lists[3];        // in the order of Tab; the rest are NULL
    const Action *actions;           // ended by one without keys
    const Placeholder *placeholders; // ended by one without a name; may be NULL
    void (*draw)(View *view, Rect area);

    // The rest may be NULL.
    // Catches up with the workspace for a few milliseconds. Returns whether there is more to do.
    bool (*update)(View *view);
    // Finishes catching up, since an action is about to use the selection.
    void (*finish_update)(View *view);
    // Called with every command's result, and at every job's start. Returns true when the view
    // shows that result well enough by itself.
    bool (*on_result)(View *view, const Result *result);
    // Forgets what it showed.
    void (*restart)(View *view);
    void (*release)(View *view);
} ViewType;

struct View {
    const ViewType *type;
    Explorer *explorer;
    Workspace *workspace;
    Context *context; // the workspace's
    List lists[3];
    size_t list_count, focus;
    unsigned long revision; // of the workspace, when view_is_behind last said so
    bool waits;             // for a command that fills it; so do the keys that are meant for it
    int descriptor;         // wakes the main loop when it is readable; or -1
};

View *view_new(const ViewType *type, Explorer *explorer);
void view_free(View *view);
// Returns whether there is more to do.
bool view_update(View *view);
// True once for each change of the workspace.
bool view_is_behind(View *view);
List *view_focused_list(View *view);
void view_draw_list(View *view, size_t list, Rect pane, const char *title, const char *advice);

// The action's command with its placeholders filled in. Returns NULL, and the reason in `missing`,
// when it doesn't apply. The caller frees it.
char *view_expand(View *view, const Action *action, const char **missing);
// For placeholders: appends the word, quoted if it needs that. Returns false for NULL.
bool append_word(Text *text, const char *word);
// Whether the result is that of the named command, and has data.
bool result_is(const Result *result, const char *command);
