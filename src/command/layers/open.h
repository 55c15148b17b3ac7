// The `open` command: it tells what a file is, and hands it to whatever reads that.
#pragma once

#include "command/command.h"

bool open_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome, Error *error);
// Whether a JSON file is a device's profile rather than a cache. A pipe counts as a cache.
bool open_is_profile(const char *path);
