// The one check that no command's output replaces a file that is open, or is an input.
#pragma once

#include "command/command.h"

// Before a command runs. A command's outputs are its --output options, and what its row in
// overwrite.c adds; its inputs are its other paths.
bool overwrite_check(Workspace *workspace, const Invocation *invocation, Error *error);
// Whether one of its outputs is the standard output, which must then carry nothing else.
bool overwrite_takes_stdout(const Invocation *invocation);
// For a front that sends the command's result to a file. Any argument counts as an input.
bool overwrite_check_redirect(Workspace *workspace, const Invocation *invocation, const char *path,
                              Error *error);
