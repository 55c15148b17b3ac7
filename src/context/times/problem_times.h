// The times and the race of a problem's rows.
#pragma once

#include "context/problems.h"
#include "context/times/race_job.h"
#include "context/times/timed_row.h"
#include "problem/bench.h"

// `choice` is NULL when no configuration fits.
TimedRow timed_row_of_problem(const char *name, const ProblemSize *size,
                              const ProblemChoice *choice);
// The open row at that position, as it runs on the current device.
TimedRow context_timed_problem(Context *context, size_t position);
void context_keep_problem_times(Context *context, const ProblemBenchRows *rows,
                                const Device *device);
RacePreparation race_prepare_problems;
