// Runs commands for the explorer, serves their jobs, and shows what comes of them.
#pragma once

#include "ui/tui/explorer.h"

// Echoes the line and runs it. Whatever follows a job in it runs when that job has ended.
void runner_run(Explorer *explorer, Origin origin, const char *format, ...) PRINTF_LIKE(3, 4);
void runner_serve(Explorer *explorer);
// Cancels the jobs, and drops the commands that wait.
void runner_cancel_all(Explorer *explorer);
