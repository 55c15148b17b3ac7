// Shows what came of a command: on the status line if it is brief, and otherwise in the pager.
#pragma once

#include "ui/tui/explorer.h"

// Takes over the result's data. The pager opens by itself only for a `run`, which may be NULL. A
// large result is turned into text by a thread, and shown by output_serve.
void output_show(Explorer *explorer, Result *result, const Run *run);
// Readable when output_serve has something to show; or -1.
int output_descriptor(const Explorer *explorer);
// Returns whether it showed anything.
bool output_serve(Explorer *explorer);
