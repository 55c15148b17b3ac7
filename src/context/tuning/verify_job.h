// Verifying a cache on the current device, with the findings going to its journal.
#pragma once

#include "context/problems.h"
#include "measure/verify_cache.h"
#include "tune/targets/layers.h"

typedef struct {
    CacheVerification verification;
    Cache *cache;         // NULL until the file is read
    ProblemSet *problems; // those that were open, or NULL
    char *path, *journal_path;
} VerifyJob;

// A NULL path is the current cache with its edits, and a NULL journal is the cache's.
bool verify_job_prepare(VerifyJob *job, Context *context, const char *path, const char *journal,
                        Error *error);
// On any thread.
bool verify_job_run(VerifyJob *job, Task *task, Error *error);
// verify_problems.c: a part of it.
bool verify_job_run_problems(VerifyJob *job, Task *task, Error *error);
void verify_job_free(VerifyJob *job);
