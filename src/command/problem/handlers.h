// The commands on the rows of open problems.
#pragma once

#include "command/rows.h"
#include "context/problems.h"
#include "problem/bench.h"
#include "problem/plan.h"

extern const RowOperations problem_rows;

CommandHandler problem_open, problem_list_rows, problem_explain, problem_list_configs,
    problem_inspect, problem_export, problem_bench, problem_tune;

// describe.c

// What a row is: its name, spec, problem, entries, cost, and what it is verified against.
void problem_describe_size(const char *name, const ProblemSize *size, cJSON *row);
// kernel, index, config, configuration, source and stale; the first two as null after a refusal.
void problem_describe_choice(const ProblemBenchRow *chosen, cJSON *row);
// options, launches and buffers.
void problem_describe_plan(const ProblemPlan *plan, cJSON *data);
// For a command about one row, which is its first argument. Chooses as the options of `bench` do,
// and describes the row and the choice as its data. Free the refusal.
bool problem_choose_for_command(Context *context, const Invocation *invocation,
                                ProblemBenchRow *chosen, Outcome *outcome, Error *error);
