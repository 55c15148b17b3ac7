// Checks kernels on random cases with a pool of workers, and shrinks each kernel's first failure.
#pragma once

#include "base/map.h"
#include "catalog/catalog.h"
#include "check/sampler.h"
#include "measure/trial.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MOST_CHECK_CASES = 1000000 };

typedef struct {
    int64_t cases; // for each kernel
    uint64_t seed;
    int64_t most_work;
    double budget_seconds; // 0 for no limit
    double timeout;
} CheckSettings;

typedef enum {
    KERNEL_PASSED,
    KERNEL_FAILED,
    KERNEL_SKIPPED,
    KERNEL_STATUS_COUNT
} KernelCheckStatus;

typedef struct {
    TestCase first, smallest;
    TrialResult result; // of the smallest
} CaseFailure;

typedef struct {
    const Kernel *kernel;
    bool named; // in full, rather than by a pattern
    KernelCheckStatus status;
    char *skipped;        // why no case ran, or NULL
    CaseFailure *failure; // NULL when there was none
    int64_t passed;
    double worst_error; // as a share of the tolerance
    Map configs;        // those that passed
    Strings untested;   // see coverage_gaps

    pthread_mutex_t lock; // of all of this
    Sampler sampler;
    KernelCoverage tested;
    bool started;
    atomic_bool closed; // it needs no more cases
} KernelCheck;

typedef struct {
    const Device *device;
    CheckSettings settings;
    VECTOR(KernelCheck) kernels;

    int64_t counts[KERNEL_STATUS_COUNT];
    double seconds;
} CheckRun;

extern const Names kernel_check_status_names;

// Adds the kernels that have source and match a shell pattern, or "all".
bool check_run_add_kernels(CheckRun *run, const Catalog *catalog, const Strings *patterns,
                           Error *error);
// The device's defaults. With a budget there is no end of cases.
CheckSettings check_settings_for(const Device *device, bool has_budget);
// A cancelled run succeeds with what it has found.
bool check_kernels(CheckRun *run, Task *task, Error *error);
// False after a failure, and when a kernel named in full, or every kernel, went unchecked.
bool check_run_passed(const CheckRun *run);
void check_run_free(CheckRun *run);

// A part of check_kernels, which several threads may call for one kernel. Fails when the wait ends
// or the device is lost.
bool check_next_case(const CheckRun *run, KernelCheck *check, Worker *worker, const Wait *wait,
                     Error *error);
