// A job's progress on standard error: a bar on a terminal, and otherwise a line now and then.
#pragma once

#include "base/task.h"

typedef struct {
    double started, drawn; // by clock_now; `drawn` is 0 until something is
    bool on_screen;
} ProgressBar;

enum { PROGRESS_STEP_MS = 100 };

void progress_bar_draw(ProgressBar *bar, const Progress *progress);
// Before anything else is printed.
void progress_bar_clear(ProgressBar *bar);
