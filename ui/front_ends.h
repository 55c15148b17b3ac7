// The three ways to run commands: batch mode, the shell and the explorer.
#pragma once

#include "ui/console.h"

Status batch_run_command(Console *console, const Parsed *parsed);
// `origin` names the script in errors.
Status batch_run_text(Console *console, const char *text, const char *origin, bool keep_going);
// Each command runs as soon as its line has arrived, so another program can converse through pipes.
Status batch_run_stream(Console *console, int descriptor, const char *origin, bool keep_going);

Status shell_run(Console *console);

// Takes over the terminal, opens `files` and runs until the user quits. Returns the exit status.
int tui_run(Workspace *workspace, const Strings *files);
