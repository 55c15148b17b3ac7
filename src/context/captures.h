// A capture's folder as a set of problems.
#pragma once

#include "base/task.h"
#include "capture/capture.h"
#include "context/problems.h"

// It may have no rows. Any thread may call it.
ProblemSet *captures_read(const char *path, Strings *notes, Task *task, Error *error);
// Takes over a set that has rows. Unless the user has chosen a device, the program's is used.
void context_set_capture(Context *context, ProblemSet *set);
// For the files that tuning adds to the folder, whose journal quotes wrong values.
void captures_make_private(const ProblemSet *set);
