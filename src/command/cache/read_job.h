// Cache commands that read whole files run as jobs. This gives each what it needs on its thread.
#pragma once

#include "base/task.h"
#include "command/cache/cache_check.h"
#include "command/job.h"

typedef struct Inquiry Inquiry;

typedef enum {
    NEEDS_OPEN_CACHE = 1,
    NEEDS_NAMES = 2,
    NEEDS_JUDGE = 4,
    READS_ARGUMENTS = 8, // each is a cache file
} InquiryNeeds;

typedef struct {
    // On the job's thread. It fills the inquiry's outcome.
    bool (*work)(Inquiry *inquiry, Error *error);
    // On the main thread, after work that succeeded. May be NULL.
    bool (*finish)(Inquiry *inquiry, Workspace *workspace, Error *error);
    // Frees `product`. May be NULL.
    void (*release)(void *product);
    bool returns_number, only_reads; // as in JobType
} InquiryType;

struct Inquiry {
    const InquiryType *type;
    JobType job_type;
    Invocation invocation;
    Task *task;
    Outcome outcome;
    // Each is set if it was asked for.
    Cache *open, *saved; // the current cache, with and without its edits
    char *open_path;
    Glossary *glossary;
    Judge judge;

    char *names_path; // set when the glossary has yet to read them
    void *product;    // what `work` leaves for `finish`
};

// Sets outcome->job, and returns the inquiry, or NULL after an error.
Inquiry *inquiry_start(const InquiryType *type, unsigned needs, Workspace *workspace,
                       const Invocation *invocation, Outcome *outcome, Error *error);
// The same for a command on FILE, its first argument, or without one on the current cache.
Inquiry *inquiry_start_on_file(const InquiryType *type, unsigned needs, Workspace *workspace,
                               const Invocation *invocation, Outcome *outcome, Error *error);
// That cache, whose path it puts in the outcome. The caller releases it.
Cache *inquiry_subject(Inquiry *inquiry, Error *error);
