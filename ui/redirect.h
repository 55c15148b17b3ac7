// Sends a command's output through programs (`|`) and into a file (`>`, `>>`), for every front.
// No shell is involved, and nothing is run or written unless the command has given its result.
#pragma once

#include "base/child.h"
#include "base/shell_words.h"
#include "command/dispatch.h"

// Before the command runs: refuses what could never work. Gives its manner, whatever the result.
bool redirect_check(Workspace *workspace, const Statement *statement, Manner *manner, Error *error);
// Whether the result goes where the statement says. Errors, and what is incomplete, stay in sight.
bool redirect_takes(const Statement *statement, const Result *result);
// A last program writes to `shown`, or with NULL to the standard output. Returns STATUS_NO if any
// exits with 1, as grep may. After STATUS_ERROR the file is as it was.
Status redirect_send(Workspace *workspace, const Statement *statement, const Text *output,
                     Text *shown, ChildWatch watch, Error *error);
