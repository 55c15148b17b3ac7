// What the commands that change caches share.
#pragma once

#include "cache/draft.h"
#include "cache/edit.h"
#include "command/cache/rows.h"

// clang-format off
#define DRY_RUN_OPTION {"dry-run", NULL, "Say what would change, and change nothing", .letter = 'n'}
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
