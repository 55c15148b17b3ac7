// A capture's problems. Their files may be edited, so what keeps `apply` safe comes from the record
// and the source each time that they are loaded.
#pragma once

#include "base/task.h"
#include "capture/capture.h"

// Gives each launch without a refusal its problem, or else a refusal. The caller takes the
// problems. It writes the files that are missing, and notes those that it can't write or read.
bool capture_load_problems(Capture *capture, Strings *notes, Task *task, Error *error);
// Makes -D options tunable in the files of those named rows that are built with them, once all the
// marks have been checked. A mark is "NAME=VALUE,VALUE...". The problems must then be loaded again.
bool capture_mark_tunables(const Capture *capture, const Strings *names, const Strings *marks,
                           Error *error);
