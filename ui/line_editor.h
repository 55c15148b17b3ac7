// readline as both prompts use it: completion from the command table, and the saved history.
#pragma once

#include "command/workspace.h"

void line_editor_start(Workspace *workspace);
// Adds a line to the history, and to the history file at once.
void line_editor_remember(const char *line);
