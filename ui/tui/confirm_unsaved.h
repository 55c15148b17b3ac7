// Quitting, or opening other layers, without losing work.
#pragma once

#include "ui/tui/explorer.h"

// Whether the view has edits that no file has.
bool leaving_unsaved(const Explorer *explorer, ViewId view);
// Runs a typed line, or first asks, if it would replace unsaved layers.
void leaving_run_typed(Explorer *explorer, const char *line);
// After `quit`: starts to leave, or asks about what is unsaved.
void leaving_check(Explorer *explorer);
// Cancels the jobs. The main loop ends when they have.
void leaving_start(Explorer *explorer);
