// Edits of the open layers, as steps to undo and redo. A step keeps only the layers that it
// changed.
#pragma once

#include "cache/edit/draft.h"
#include "context/context.h"

// Starts a step, which the next three add to. `label` says what is done.
void layer_history_begin(Context *context, const char *label);
void layer_history_add(Context *context, const char *name, const Layer *layer);
void layer_history_set(Context *context, NamedLayer *named, const Layer *layer);
void layer_history_remove(Context *context, NamedLayer *named);

// As draft_next_step and draft_next_step_time.
const char *layer_history_next(const Context *context, UndoDirection direction, double *when);
void layer_history_take(Context *context, UndoDirection direction);
// The layers are in a file now, so every other state counts as unsaved.
void layer_history_note_saved(Context *context);
void layer_history_clear(Context *context);
