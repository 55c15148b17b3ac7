// A kernel and configuration on one concrete layer: what a trial tries.
#pragma once

#include "measure/trial.h"
#include "select/selector.h"

enum { DEFAULT_LAUNCH_SECONDS = 5 };

typedef struct {
    const Kernel *kernel;
    const Layer *layer; // concrete
    Config config;
} Candidate;

// What is needed to try candidates of one layer.
typedef struct {
    Worker *worker;
    const SharedReference *reference;
    double timeout_seconds; // of one launch
    Wait wait;
} TrialContext;

// Fails unless some kernel of the catalog has a source.
bool candidates_can_run(const Catalog *catalog, Error *error);
// Equal for two choices that would run the same on one device. The caller frees it.
char *choice_key(const Choice *choice);
bool candidate_equal(const Candidate *a, const Candidate *b);
bool candidate_was_found_wrong(const Candidate *candidate, const Device *device);
// As trial_run, but a trial whose worker is killed from outside runs once more. What it finds wrong
// becomes a finding, and what has a finding fails.
bool candidate_try(const Candidate *candidate, const TrialContext *context, Effort effort,
                   TrialResult *result, Error *error);
// Fills in the configuration that a record or a journal line names, by `config` if that isn't NULL,
// else by `index`. Fails unless the kernel can run it on the layer and device.
bool candidate_restore(Candidate *candidate, const Device *device, const cJSON *config,
                       int64_t index, Error *error);
