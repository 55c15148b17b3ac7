// What the dispatcher's files share.
#pragma once

#include "command/dispatch.h"

// `job_id` is that of the job that preceded the command, or 0.
Result dispatch_invocation(Workspace *workspace, const Invocation *invocation, const Strings *words,
                           Manner manner, int job_id);
// `line` is for the history, and may be NULL.
Result dispatch_make_result(Workspace *workspace, const Command *command, const char *line, bool ok,
                            Outcome *outcome, const Error *error);
// Waits for the job, and ends it.
Result dispatch_await(Workspace *workspace, Job *job, Strings *notes);
