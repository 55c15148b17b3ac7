// Checks kernels on random cases with a pool of workers, and shrinks each kernel's first failure.
#pragma once

#include "base/map.h"
#include "check/sampler.h"
#include "worker/trial.h"

#include <pthread.h>

typedef struct {
    int64_t cases; // for each kernel
    uint64_t seed;
    int64_t most_work;
    double budget_seconds; // 0 for no limit
    double timeout;
} CampaignRules;

typedef struct {
    TestCase first, smallest;
    TrialStatus status;
    char *reason, *log; // of the smallest
} Failure;

typedef struct {
    const Kernel *kernel;
    char *skipped;    // why no case could run, or NULL
    Failure *failure; // NULL when there was none
    int64_t passed;
    double worst_error; // as a share of the tolerance
    Coverage tested;
    Map configs; // those that passed

    pthread_mutex_t lock; // of the whole subject
    Sampler sampler;
    bool started, closed;
} Subject;

typedef struct {
    const Device *device;
    CampaignRules rules;
    VECTOR(Subject) subjects;
    double seconds;
} Campaign;

// `kernels` have source, and outlive the campaign.
Campaign *campaign_new(const Device *device, const Kernel *const *kernels, size_t count,
                       const CampaignRules *rules);
// A cancelled campaign succeeds with what it has found.
bool campaign_run(Campaign *campaign, Task *task, Error *error);
void campaign_free(Campaign *campaign);
