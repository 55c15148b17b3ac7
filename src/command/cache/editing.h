// What the commands that change caches share.
#pragma once

#include "cache/edit/draft.h"
#include "cache/edit/edit.h"
#include "command/cache/rows.h"

// clang-format off
#define DRY_RUN_OPTION {"dry-run", NULL, "Say what would change, and change nothing", .letter = 'n'}
#define SIDE_EFFECTS "allow-side-effects"
#define SIDE_EFFECTS_OPTION {SIDE_EFFECTS, NULL, "Even if clDNN or OpenVINO then finds something else for other layers, or our kernels"}
// clang-format on

typedef struct {
    Workspace *workspace;
    const Invocation *invocation;
    Outcome *outcome;
    Draft *draft;
    const Cache *cache; // the draft's, before the edit
    CacheCheck cache_check;
} Editing;

// On the cache at `path`, which becomes the current one; with NULL, on the current one.
bool editing_begin(Editing *editing, const char *path, Workspace *workspace,
                   const Invocation *invocation, Outcome *outcome, Error *error);
Describer editing_describer(const Editing *editing);
// An edit of the cache that leaves its flat sections in place.
Edit *editing_edit(const Editing *editing);
// Takes over `edited` and makes it one step to undo, or with --dry-run shows the difference.
// `done` says what happened to the `changed` entries: "removed".
void editing_commit(const Editing *editing, Cache *edited, size_t changed, const char *done);
// The same, unless it would change the meaning of someone else's cache; see
// cache/edit/foreign_entries.h.
bool editing_commit_checked(const Editing *editing, Cache *edited, size_t changed, const char *done,
                            Error *error);
// The same for an edit that is still to be finished.
bool editing_finish(const Editing *editing, Edit *edit, const char *done, Error *error);
// Makes the side effect on `path` that the error describes a refusal. Returns false.
bool editing_refuse(const char *path, Error *error);

// The compute units that --units gives, or else the device's.
bool editing_units(Workspace *workspace, const Invocation *invocation, int64_t *units,
                   Error *error);
