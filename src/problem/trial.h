// Verifying and timing one configuration of a problem.
#pragma once

#include "measure/trial.h"
#include "problem/problem.h"

// A size's data and right outputs, in memory that workers share. It never changes once made.
typedef struct {
    const ProblemSize *size;
    SharedReference *shared;
    VECTOR(Memory) memories; // the size's, with their positions and tolerances
    Strings remarks;         // on what the check covers
} ProblemReference;

typedef struct {
    Worker *worker;
    double timeout; // of one launch, in seconds
    Wait wait;
    bool only_loads; // as in Trial
} ProblemRunner;

// reference.c. Outputs without `expect` come from running the reference kernel or the default
// configuration. It fails with an ERROR_INPUT where that goes wrong, or where the outputs couldn't
// tell a wrong configuration from a right one. `is_bad_file` says whether the cause is a stage that
// doesn't match its kernel, which only the compiler can tell.
ProblemReference *problem_reference_new(const ProblemSize *size, uint64_t seed,
                                        const ProblemRunner *runner, bool *is_bad_file,
                                        Error *error);
void problem_reference_free(ProblemReference *reference);

// As trial_run. `program` is the problem's own, or its reference kernel.
bool problem_try(const ProblemReference *reference, const ProblemProgram *program,
                 const Config *config, const ProblemRunner *runner, Effort effort,
                 TrialResult *result, Error *error);
// Fails, with the place in the file, if the trial found no such entry or other parameters.
bool problem_check_stages(const ProblemProgram *program, const TrialResult *result, Error *error);
// Whether an empty kernel runs.
bool problem_device_works(const ProblemRunner *runner);
