// Batch mode: one command, or a script.
#pragma once

#include "ui/console.h"

Status batch_run_command(Console *console, const Parsed *parsed);
// `origin` names the script in errors.
Status batch_run_text(Console *console, const char *text, const char *origin, bool keep_going);
// Each command runs as soon as its line has arrived, so another program can converse through pipes.
Status batch_run_stream(Console *console, int descriptor, const char *origin, bool keep_going);
