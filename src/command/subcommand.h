// For a command that is made of the results of others, and so works for every kind of row.
#pragma once

#include "command/job.h"

// On a job's thread, which does the other command's work too; that job must not be `only_reads`.
// The words end with NULL. Returns the result, which the caller frees, or NULL after an error.
cJSON *subcommand_run(Workspace *workspace, Task *task, Error *error, const char *word, ...)
    __attribute__((sentinel));
