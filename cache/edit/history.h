// A stack of steps to undo or redo. An older step keeps only the bytes that differ.
#pragma once

#include "cache/edit/conflict.h"

// A zeroed one is empty.
typedef VECTOR(struct HistoryStep) History;

// What a step was, and how the draft stood to its file before it.
typedef struct {
    char *label;
    size_t saves; // how often the draft had been written
    bool had_edits;
    Conflicts conflicts;
} StepNote;

// Takes over the note.
void history_push(History *history, const Cache *before, const Cache *after, StepNote note);
// The last step's label, or NULL when there is none.
const char *history_last_label(const History *history);
// Takes off the last step, which must be there. The caller frees the note and releases both caches.
StepNote history_pop(History *history, Cache **before, Cache **after);
void history_free(History *history);
void step_note_free(StepNote *note);
