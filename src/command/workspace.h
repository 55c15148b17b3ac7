// The state of a session of commands: the core's context, and the jobs and history around it. It
// belongs to the main thread.
#pragma once

#include "command/job.h"
#include "context/context.h"

struct Workspace {
    Context *context;
    struct TuneProgress *tuning;      // the running or latest tuning, or NULL
    struct TuneProgress *past_tuning; // from the latest `tune history`, or NULL

    VECTOR(Job *) jobs;           // running
    VECTOR(Job *) abandoned_jobs; // cancelled and reported, but their threads haven't ended
    int jobs_started;
    Strings history;                    // the commands that succeeded, as a script
    const char *script_path;            // that the commands come from, or NULL
    bool full_screen;                   // the explorer has the standard output
    bool (*interrupted)(void);          // whether a signal waits for the front; may be NULL
    struct ProgramFront *program_front; // see command/capture/front.h
    bool quitting;
};

Workspace *workspace_new(void);
// No job may be running, not even an abandoned one.
void workspace_free(Workspace *workspace);

enum { MAX_JOBS = 16 };
// For a handler that must know before it changes anything.
bool job_may_start(const Workspace *workspace, const JobType *type, Error *error);
// For the dispatcher.
bool job_start(Workspace *workspace, Job *job, Error *error);
