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
    bool uses_device;      // only one such job runs at a time, so that timings stay true
    bool precedes_command; // it prepares for the command, whose handler runs when it has ended
    // The next job may have its number, so that a script's `cancel 1` doesn't depend on queries.
    bool returns_number;
    // The work writes no file and never calls its owner. So when it is cancelled the command ends
    // at once, and the thread is left to end by itself.
    bool only_reads;
} JobType;

struct Job {
    const JobType *type;
    void *state;
    int id;
    const Command *command;
    char *line;    // the command as typed
    Strings words; // the same
    Manner manner;
    Task *task;
    bool succeeded;
    Error error;
};

// For a handler's outcome.job. It starts when the handler has returned.
Job *job_new(const JobType *type, void *state);

// A job that only reads, and fills in the command's outcome. It takes over what the handler has put
// there so far. `release` frees the state, on the main thread.
void job_query(Outcome *outcome, void (*work)(Task *task, void *state, Outcome *outcome),
               void *state, void (*release)(void *state));

// For a handler that must know before it changes anything.
bool job_may_start(const Workspace *workspace, const JobType *type, Error *error);

// For the dispatcher.
enum { MAX_JOBS = 16 };
bool job_start(Workspace *workspace, Job *job, Error *error);
// One that never started, or whose work has ended.
void job_free(Job *job);
