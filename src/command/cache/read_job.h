// Cache commands that read whole files run as jobs. This gives each what it needs on its thread.
#pragma once

#include "command/cache/rows.h"
#include "command/workspace.h"
#include "context/cache/caches.h"
#include "context/problems.h"

typedef struct ReadJob ReadJob;

typedef enum {
    NEEDS_NAMES = 1,
    NEEDS_CATALOGS = 2,
    NEEDS_DESCRIBER = NEEDS_NAMES | NEEDS_CATALOGS,
    NEEDS_OPEN_CACHE = 4,
    NEEDS_FILE = 8,       // the cache in its first argument, or without one the open cache
    READS_ARGUMENTS = 16, // each is a cache file
    NEEDS_PROBLEMS = 32,  // if any are open
} ReadJobNeeds;

typedef struct ReadJobType {
    // On the job's thread. It fills the outcome.
    bool (*work)(ReadJob *read_job, Error *error);
    unsigned needs;
    // On the main thread, after work that succeeded. May be NULL.
    bool (*finish)(ReadJob *read_job, Workspace *workspace, Error *error);
    // Frees `product`. May be NULL.
    void (*release)(void *product);
    bool returns_number, only_reads; // as in JobType
} ReadJobType;

struct ReadJob {
    ReadJobType type;
    const Invocation *invocation;
    Outcome *outcome;
    Task *task;
    // Each is set if it was asked for.
    Cache *cache;
    Cache *saved; // if that is the open cache, the same without its edits
    char *path;
    Describer describer;
    ProblemSet *problems;
    const Device *device; // with those

    char *names_path; // set when the decoded names have yet to be read
    void *product;    // what `work` leaves for `finish`
};

// Sets outcome->job, and returns the read job, or NULL after an error.
ReadJob *read_job_start(ReadJobType type, Workspace *workspace, const Invocation *invocation,
                        Outcome *outcome, Error *error);
// The handler of a command that is only a read job, which its row in the table has.
bool read_job_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                  Error *error);
// The result of `cache lint`, for findings in the job's cache.
bool read_job_report_findings(ReadJob *read_job, const Findings *findings, Error *error);
