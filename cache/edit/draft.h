// An open cache file: the edits that aren't saved yet, with undo, kept in step with the disk.
#pragma once

#include "cache/edit/store_winners.h"

typedef struct Draft Draft;

// What to do where the file and an unsaved edit changed the same entry in different ways.
typedef enum { KEEP_NEITHER, KEEP_MINE, KEEP_THEIRS } SaveChoice;

typedef enum { DIRECTION_UNDO, DIRECTION_REDO } UndoDirection;

Draft *draft_open(const char *path, bool may_be_missing, Error *error);
void draft_free(Draft *draft);
// For a missing file without edits: it counts as holding `start` until it is written, or with NULL
// as empty again. This forgets the steps to undo.
void draft_start_from(Draft *draft, const Cache *start);
// Whether it counts so now.
bool draft_is_copy(const Draft *draft);

const char *draft_path(const Draft *draft);
// With the edits. It is valid until the draft changes, unless retained.
const Cache *draft_cache(const Draft *draft);
// The file as it was last read or written.
const Cache *draft_saved(const Draft *draft);
bool draft_has_edits(const Draft *draft);

// Takes over `edited`, as one step to undo. `label` says what was done.
void draft_commit(Draft *draft, Cache *edited, const char *label);
// The label of the step that would be undone or redone, or NULL when there is none.
const char *draft_next_step(const Draft *draft, UndoDirection direction);
// When that step, which must be there, was last made or taken back, by clock_now.
double draft_next_step_time(const Draft *draft, UndoDirection direction);
// Takes that step. What has reached the file since stays, be it a winner or another process's
// change; the result counts the entries that the step left alone for that reason.
size_t draft_take_step(Draft *draft, UndoDirection direction);

bool draft_changed_on_disk(const Draft *draft);
// Reads the file again, and keeps the edits on top of it.
bool draft_refresh(Draft *draft, Error *error);
// The same, with what was just read from the file.
void draft_rebase(Draft *draft, const Cache *on_disk);
// The same, after store_winners. The winners are later than the edits, so they replace an edited
// entry as they would a saved one, and their results become those in the edited cache.
void draft_apply_winners(Draft *draft, const StoreSnapshots *stored, Winner *winners, size_t count,
                         const StoreRules *rules);
// Adds the unsaved entries that the file has changed too; they are entries of draft_cache, or of
// draft_saved where the edit removed them.
void draft_conflicts(const Draft *draft, CacheEntries *conflicts);
// Locks the file, merges in what others wrote, and replaces it. With KEEP_NEITHER and conflicts it
// writes nothing, and the draft still has its edits.
bool draft_save(Draft *draft, SaveChoice choice, Error *error);
// What the edits start from, for draft_replay: the file, but with null where they conflict with it,
// so that those conflicts come up again. The caller releases it.
Cache *draft_base(const Draft *draft);
// Applies the changes from `base` to `edited` to the draft, as unsaved edits.
void draft_replay(Draft *draft, const Cache *base, const Cache *edited, const char *label);
