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
// Replaces the text with what the programs make of it, on any thread. Unless it `keeps` that, a
// last program writes to the standard output. Returns STATUS_NO if any exits with 1, as grep may.
Status redirect_filter(const Statement *statement, Text *text, bool keeps, ChildWatch watch,
                       Error *error);
// Then writes the file, if there is one, given that status. After STATUS_ERROR it is as it was.
Status redirect_write(Workspace *workspace, const Statement *statement, const Text *text,
                      Status status, Error *error);
// Both, for a front that has the standard output.
Status redirect_send(Workspace *workspace, const Statement *statement, const Text *output,
                     ChildWatch watch, Error *error);
