// A long command: its work runs on a thread, and the main loop ends it.
#pragma once

#include "base/task.h"
#include "command/command.h"

typedef struct {
    // On its own thread. It may use the state, and the workspace's devices and catalogs, which
    // never change and outlive it. For anything else it has task_call_owner.
    bool (*work)(Task *task, void *state, Error *error);
    // On the main thread, after work that succeeded, to apply and report the result. Work that is
    // cancelled may succeed with what it has; the status is then STATUS_INTERRUPTED.
    bool (*finish)(Workspace *workspace, void *state, Outcome *outcome, Error *error);
    // On the main thread, however it ended.
    void (*release)(void *state);
    bool uses_device; // only one such job runs at a time, so that timings stay true
} JobType;

struct Job {
    const JobType *type;
    void *state;
    int id;
    const Command *command;
    char *line; // the command as typed
    Manner manner;
    Task *task;
    bool succeeded;
    Error error;
};

// For a handler's outcome.job. It starts when the handler has returned.
Job *job_new(const JobType *type, void *state);

// For a handler that must know before it changes anything.
bool job_may_start(const Workspace *workspace, const JobType *type, Error *error);

// For the dispatcher.
enum { MAX_JOBS = 16 };
bool job_start(Workspace *workspace, Job *job, Error *error);
// One that never started, or whose work has ended.
void job_free(Job *job);
