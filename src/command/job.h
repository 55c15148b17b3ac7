// A long command: its work runs on a thread, and the main loop ends it.
#pragma once

#include "base/task.h"
#include "command/command.h"

typedef struct {
    // On its own thread. It may use the state, and the context's devices and catalogs, which
    // never change and outlive it. For anything else it has task_call_owner.
    bool (*work)(Task *task, void *state, Error *error);
    // On the main thread, after work that succeeded, to apply and report the result. Work that is
    // cancelled may succeed with what it has; the status is then STATUS_INTERRUPTED. May be NULL.
    bool (*finish)(Workspace *workspace, void *state, Outcome *outcome, Error *error);
    // On the main thread, however it ended.
    void (*release)(void *state);
    bool uses_device; // only one such job runs at a time, so that timings stay true
    // The next job may have its number, so that a script's `cancel 1` doesn't depend on queries.
    bool returns_number;
    // The work writes no file and never calls its owner. So when it is cancelled the command ends
    // at once, and the thread is left to end by itself.
    bool only_reads;
    // It prepares what the handler needs, and the command is dispatched again when it has ended.
    bool precedes_command;
} JobType;

// Work that only reads, and fills in the command's outcome.
typedef void JobQuery(Task *task, void *state, Outcome *outcome);

struct Job {
    JobType type;
    JobQuery *query; // in place of the type's work, or NULL
    void *state;
    Outcome outcome; // for `finish`; the work may have begun to fill it

    // Set when it starts.
    int id;
    const Command *command;
    Invocation invocation; // unless the handler has set it, as when one command runs another
    Strings words;         // the command as typed
    char *line;            // the same
    Manner manner;
    Task *task;

    bool succeeded;
    Error error;
};

// For a handler's outcome.job. It starts when the handler has returned.
Job *job_new(const JobType *type, void *state);
// Sets outcome->job to a query, which takes over what the handler has put in the outcome so far.
void job_query(Outcome *outcome, JobQuery *query, void *state, void (*release)(void *state));

// For job_start, in workspace.h.
void job_start_work(Job *job);
// One that never started, or whose work has ended.
void job_free(Job *job);
