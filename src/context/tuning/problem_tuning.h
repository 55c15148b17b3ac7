// Tunes the open problems, into the context's caches.
#pragma once

#include "context/problems.h"
#include "tune/targets/problems.h"

// On the context's thread, after problem_tuning_init. The caller keeps the set alive.
void problem_tuning_add_rows(ProblemTuning *tuning, const ProblemSet *set,
                             const RowPositions *rows);
// With no `journal_path`, the journal lies beside the device's cache.
bool problem_tuning_add_device(ProblemTuning *tuning, Context *context, const Device *device,
                               const char *journal_path, Error *error);
// On the task's thread. Reads the caches, checks that they can be written, and then is tuner_run.
bool problem_tuning_run(ProblemTuning *tuning, Task *task, TuneProgress *progress,
                        TuneResult *result, Error *error);
