// What the commands that change caches share.
#pragma once

#include "cache/edit/replace_file.h"
#include "command/cache/read_job.h"
#include "context/edit/editor.h"

// clang-format off
#define DRY_RUN_OPTION {"dry-run", NULL, "Say what would change, and change nothing", .letter = 'n'}
#define OUTPUT_OPTION(help) {"output", "OUT", help, COMPLETE_PATH, 'o'}
#define SIDE_EFFECTS_OPTION {SIDE_EFFECTS, NULL, "Even if clDNN or OpenVINO then finds something else for other layers, or our kernels"}
// clang-format on

typedef struct {
    Workspace *workspace;
    const Invocation *invocation;
    Outcome *outcome;
    CacheEditor editor;
} Editing;

// On the cache at `path`, which becomes the current one; with NULL, on the current one.
bool editing_begin(Editing *editing, const char *path, Workspace *workspace,
                   const Invocation *invocation, Outcome *outcome, Error *error);
// The same with the first argument, if there is one, as the path.
bool editing_begin_on_file(Editing *editing, Workspace *workspace, const Invocation *invocation,
                           Outcome *outcome, Error *error);
Describer editing_describer(const Editing *editing);
// Takes over `edited` and makes it one step to undo, or with --dry-run shows the difference.
// `done` says what happened to the `changed` entries: "removed".
void editing_commit(const Editing *editing, Cache *edited, size_t changed, const char *done);
// The same, if it passes cache_editor_check.
bool editing_commit_checked(const Editing *editing, Cache *edited, size_t changed, const char *done,
                            Error *error);
// The same for an edit that is still to be finished.
bool editing_finish(const Editing *editing, Edit *edit, const char *done, Error *error);

// Opens the file that -o names. Only a dry run can do without.
bool editing_open_output(CacheOutput *output, const Invocation *invocation, Error *error);
