// What the commands that change or write caches share.
#pragma once

#include "cache/draft.h"
#include "cache/edit.h"
#include "command/cache/rows.h"

// clang-format off
#define DRY_RUN_OPTION {"dry-run", NULL, "Say what would change, and change nothing", .letter = 'n'}
#define OUTPUT_OPTION(help) {"output", "OUT", help, COMPLETE_PATH, 'o'}
// clang-format on

typedef struct {
    Workspace *workspace;
    const Invocation *invocation;
    Outcome *outcome;
    Draft *draft;
    const Cache *cache; // the draft's, before the edit
    Judge judge;
} Editing;

// On the cache at `path`, which becomes the current one; with NULL, on the current one.
bool editing_begin(Editing *editing, const char *path, Workspace *workspace,
                   const Invocation *invocation, Outcome *outcome, Error *error);
Describer editing_describer(const Editing *editing);
// Takes over `edited` and makes it one step to undo, or with --dry-run shows the difference.
// `done` says what happened to the `changed` entries: "removed".
void editing_commit(const Editing *editing, Cache *edited, size_t changed, const char *done);
// The same for an edit that is still to be finished.
void editing_finish(const Editing *editing, Edit *edit, const char *done);

// The compute units that --units gives, or else the device's, if there is a reason to use one.
bool editing_units(Workspace *workspace, const Invocation *invocation, int64_t *units,
                   Error *error);
// The value of -o, which is required.
const char *editing_output(const Invocation *invocation, Error *error);

// A file about to be replaced by a command's result.
typedef struct {
    const char *path;
    int lock;
} Output;

// Locks it, so that it may be read as an input first.
bool output_open(Output *output, const char *path, Error *error);
// Refuses to replace a file that isn't a cache, or is a damaged one. `known` is what the command
// has read from it, or any other cache.
bool output_write(const Output *output, const Cache *cache, const Cache *known, Error *error);
void output_close(Output *output);
// All three.
bool output_replace(const char *path, const Cache *cache, const Cache *known, Error *error);
