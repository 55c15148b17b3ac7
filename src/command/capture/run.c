#include "command/capture/run.h"

#include "capture/program_run.h"
#include "command/capture/front.h"
#include "command/workspace.h"

bool run_check(const Workspace *workspace, Error *error)
{
    return workspace->program_front
               ? job_may_start(workspace, &(JobType){.uses_device = true}, error)
               : error_set(error, ERROR_USAGE, "no program can be run from here");
}

bool run_program(Workspace *workspace, const Invocation *invocation, size_t first,
                 const char *variable, const char *value, Outcome *outcome, Error *error)
{
    ProgramFront *front = workspace->program_front;
    const Strings words = {invocation->arguments.items + first,
                           invocation->arguments.count - first};
    ProgramEnding ending;
    if (front->lend_terminal)
        front->lend_terminal(true);
    bool ok = program_run(&(ProgramRequest){&words, variable, value, &front->ignored_signals},
                          &ending, error);
    if (front->lend_terminal)
        front->lend_terminal(false);
    if (!ok)
        return false;
    front->ending_signal = ending.signal;
    outcome->status = (Status)ending.status;
    json_add_integer(outcome->data, "exit_status", ending.status);
    json_add_integer(outcome->data, "signal", ending.signal);
    return true;
}
