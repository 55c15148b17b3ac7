// Checks kernels on random cases with a pool of workers, and shrinks each kernel's first failure.
#pragma once

#include "base/map.h"
#include "check/sampler.h"
#include "measure/trial.h"

#include <pthread.h>

typedef struct {
    int64_t cases; // for each kernel
    uint64_t seed;
    int64_t most_work;
    double budget_seconds; // 0 for no limit
    double timeout;
} CheckRunRules;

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

    pthread_mutex_t lock; // of the whole kernel check
    Sampler sampler;
    bool started, closed;
} KernelCheck;

typedef struct {
    const Device *device;
    CheckRunRules rules;
    VECTOR(KernelCheck) kernel_checks;
    double seconds;
} CheckRun;

// `kernels` have source, and outlive the check run.
CheckRun *check_run_new(const Device *device, const Kernel *const *kernels, size_t count,
                        const CheckRunRules *rules);
// A cancelled check run succeeds with what it has found.
bool check_run_run(CheckRun *check_run, Task *task, Error *error);
void check_run_free(CheckRun *check_run);
