// Completion from the command table, for both readline prompts.
#pragma once

#include "command/command.h"

// Adds the words that start with `prefix` and could follow the text `before` it. Returns true when
// a path belongs there, which readline completes by itself.
bool complete_word(Workspace *workspace, const char *before, const char *prefix, Strings *matches);
