#include "problem/bench.h"

#include "problem/rules.h"
#include "problem/trial.h"

#include <inttypes.h>

enum { MOST_RETAKES = 3 };

bool problem_bench_choose(ProblemBenchRow *row, const Cache *cache, const Device *device,
                          const PickRequest *request, Error *error)
{
    const Kernel *kernel = &row->size->kernel;
    Config *config = &row->choice.config;
    if (request->has_index && request->index >= config_count(kernel))
        return error_set(error, ERROR_USAGE, "--index: %s has indices 0 to %" PRId64, kernel->name,
                         config_count(kernel) - 1);
    Error cause;
    bool any_fits =
        problem_choose(request->has_index ? NULL : cache, row->size, device, &row->choice, &cause);
    if (request->has_index && request->index != DEFAULT_INDEX)
        *config = config_at(kernel, request->index);
    if (request->config && !config_apply(kernel, request->config, config, error))
        return error_prefix(error, "--config");
    row->is_named = request->config || (request->has_index && request->index != DEFAULT_INDEX);
    SCOPED_WITH(reasons_free) Reasons reasons = {0};
    free(row->refusal);
    row->refusal = NULL;
    if (!row->is_named && !any_fits) {
        row->refusal = xstrdup(cause.message);
    } else if (!problem_config_fits(row->size, device, config, &reasons)) {
        SCOPED char *text = config_format(kernel, config), *why = reasons_join(&reasons);
        row->refusal = xasprintf("%s is ruled out: %s", text, why);
    }
    return true;
}

// A busy moment can slow every sample of one timing, so a regression has to repeat.
static bool time_row(ProblemBenchRow *row, const ProblemReference *reference,
                     const ProblemRunner *runner, Effort effort, Error *error)
{
    for (int i = 0;
         i <= MOST_RETAKES && (!i || baseline_regressed(&row->baseline, &row->result.timing));
         i++) {
        TrialResult result;
        if (!problem_try(reference, &row->size->problem->program, &row->choice.config, runner,
                         effort, &result, error))
            return false;
        bool better = !i || result.timing.median_us < row->result.timing.median_us;
        trial_result_free(better ? &row->result : &result);
        if (better)
            row->result = result;
    }
    return row->done = true;
}

static bool run_row(ProblemBenchRow *row, const Bench *settings, const ProblemRunner *runner,
                    Error *error)
{
    bool is_bad_file;
    ProblemReference *reference =
        problem_reference_new(row->size, settings->seed, runner, &is_bad_file, error);
    if (!reference) {
        bool is_the_problems =
            !is_bad_file && (error->code == ERROR_INPUT || error->code == ERROR_IO);
        row->refusal = is_the_problems ? xstrdup(error->message) : NULL;
        return is_the_problems;
    }
    row->remarks = strings_copy(&reference->remarks);
    bool ok = time_row(row, reference, runner, settings->effort, error);
    problem_reference_free(reference);
    return ok;
}

bool problem_bench_run(ProblemBenchRows *rows, const Bench *settings, Task *task, Error *error)
{
    ProblemRunner runner = {worker_new(settings->device, 1), settings->timeout, {task}};
    bool ok = true, any_done = false;
    for (size_t i = 0; ok && i < rows->count; i++) {
        ProblemBenchRow *row = &rows->items[i];
        task_report(task, (double)i / (double)rows->count, -1, "verifying and timing %s",
                    row->name);
        ok = row->refusal || run_row(row, settings, &runner, error);
        any_done |= row->done;
    }
    worker_free(runner.worker);
    return ok || (any_done && error->code == ERROR_INTERRUPTED);
}

void problem_bench_free(ProblemBenchRows *rows)
{
    vector_each (row, rows) {
        free(row->refusal);
        trial_result_free(&row->result);
        strings_free(&row->remarks);
    }
    vector_free(rows);
}
