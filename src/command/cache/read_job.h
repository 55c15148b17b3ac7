// Cache commands that read whole files run as jobs. This gives each what it needs on its thread.
#pragma once

#include "base/task.h"
#include "command/job.h"
#include "select/cache_check.h"

typedef struct ReadJob ReadJob;

typedef enum {
    NEEDS_OPEN_CACHE = 1,
    NEEDS_NAMES = 2,
    NEEDS_CACHE_CHECK = 4,
    READS_ARGUMENTS = 8, // each is a cache file
} ReadJobNeeds;

typedef struct {
    // On the job's thread. It fills the read job's outcome.
    bool (*work)(ReadJob *read_job, Error *error);
    // On the main thread, after work that succeeded. May be NULL.
    bool (*finish)(ReadJob *read_job, Workspace *workspace, Error *error);
    // Frees `product`. May be NULL.
    void (*release)(void *product);
    bool returns_number, only_reads; // as in JobType
} ReadJobType;

struct ReadJob {
    const ReadJobType *type;
    JobType job_type;
    Invocation invocation;
    Task *task;
    Outcome outcome;
    // Each is set if it was asked for.
    Cache *open, *saved; // the current cache, with and without its edits
    char *open_path;
    KeyNames *key_names;
    CacheCheck cache_check;

    char *names_path; // set when the key names has yet to read them
    void *product;    // what `work` leaves for `finish`
};

// Sets outcome->job, and returns the read job, or NULL after an error.
ReadJob *read_job_start(const ReadJobType *type, unsigned needs, Workspace *workspace,
                        const Invocation *invocation, Outcome *outcome, Error *error);
// The same for a command on FILE, its first argument, or without one on the current cache.
ReadJob *read_job_start_on_file(const ReadJobType *type, unsigned needs, Workspace *workspace,
                                const Invocation *invocation, Outcome *outcome, Error *error);
// That cache, whose path it puts in the outcome. The caller releases it.
Cache *read_job_cache(ReadJob *read_job, Error *error);
