// A stack of steps to undo or redo. An older step keeps only the bytes that differ.
#pragma once

#include "cache/edit/save_conflicts.h"

// A zeroed one is empty.
typedef VECTOR(struct UndoStep) UndoHistory;

// What a step was, and how the draft stood to its file before it.
typedef struct {
    char *label;
    size_t saves; // how often the draft had been written
    bool had_edits;
    double when; // it was noted, by clock_now
    SaveConflicts conflicts;
} UndoNote;

// Takes over the note.
void history_push(UndoHistory *history, const Cache *before, const Cache *after, UndoNote note);
// The last step's, or NULL when there is none.
const UndoNote *history_last_note(const UndoHistory *history);
// Takes off the last step, which must be there. The caller frees the note and releases both caches.
UndoNote history_pop(UndoHistory *history, Cache **before, Cache **after);
void history_free(UndoHistory *history);
void undo_note_free(UndoNote *note);
