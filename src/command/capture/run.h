// Running the program of a `capture` or an `apply`.
#pragma once

#include "command/command.h"

// Whether it may run now. It holds the main thread, and the device.
bool run_check(const Workspace *workspace, Error *error);
// The program is the arguments from `first` on. Its ending goes to the outcome.
bool run_program(Workspace *workspace, const Invocation *invocation, size_t first,
                 const char *variable, const char *value, Outcome *outcome, Error *error);
