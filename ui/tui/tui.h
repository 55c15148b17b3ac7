// The full-screen explorer.
#pragma once

#include "command/workspace.h"

// Takes over the terminal, opens `files` and runs until the user quits. Returns the exit status.
int tui_run(Workspace *workspace, const Strings *files);
