// `tune` for a problem's rows.
#include "command/problem/handlers.h"

#include "command/tune/options.h"
#include "command/tune/run.h"
#include "command/workspace.h"
#include "context/cache/caches.h"
#include "context/captures.h"
#include "context/tuning/problem_tuning.h"

#include <string.h>

typedef struct {
    ProblemSet *set;
    ProblemTuning tuning;
    TuneProgress *progress; // the workspace's; NULL for a dry run
    TuneResult result;
    DryRun dry_run;
} ProblemTuneJob;

static bool work(Task *task, void *state, Error *error)
{
    ProblemTuneJob *job = state;
    if (job->progress)
        return problem_tuning_run(&job->tuning, task, job->progress, &job->result, error);
    return problem_tuning_load(&job->tuning, error) &&
           tuner_dry_run(&job->tuning.request, task, &job->dry_run, error);
}

// Where the default is the only witness, many others that disagree speak against it.
static void note_disagreement(const ProblemTuneJob *job, const ProblemTuningRow *row,
                              Outcome *outcome)
{
    int64_t wrong = 0, right = 0;
    vector_each (item, &job->result.items) {
        if (strcmp(item->key, row->size->spec) == 0) {
            wrong += item->outcomes[TRIAL_WRONG];
            right += item->outcomes[TRIAL_OK];
        }
    }
    if (wrong > right && right && problem_verification(row->size) == AGAINST_DEFAULT)
        outcome_note(
            outcome,
            "%s: %lld of %lld configurations differ from the default, which is taken to be right. "
            "Give the problem an 'expect' or a 'reference' to be sure of that.",
            row->name, (long long)wrong, (long long)wrong + right);
}

static void add_verification(const ProblemTuneJob *job, const ProblemTuningRow *row,
                             Outcome *outcome)
{
    cJSON *object;
    cJSON_ArrayForEach (object, json_get(outcome->data, "layers")) {
        if (strcmp(json_string(object, "layer"), row->size->spec) != 0)
            continue;
        json_add_string(object, "verified_against",
                        verification_names.names[problem_verification(row->size)]);
        json_add_owned(object, "verification", problem_describe_verification(row->size));
    }
    vector_each (remark, &row->remarks)
        outcome_note(outcome, "%s: %s.", row->name, *remark);
    note_disagreement(job, row, outcome);
}

static bool finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    const ProblemTuneJob *job = state;
    tune_report(&job->tuning.request, &job->result, job->progress ? NULL : &job->dry_run, outcome);
    vector_each (row, &job->tuning.rows)
        add_verification(job, row, outcome);
    return true;
}

static void release(void *state)
{
    SCOPED ProblemTuneJob *job = state;
    if (job->progress)
        job->progress->phase = TUNING_PHASE_ENDED;
    problem_tuning_free(&job->tuning);
    tune_result_free(&job->result);
    dry_run_free(&job->dry_run);
    if (job->progress && job->set->capture)
        captures_make_private(job->set);
    problem_set_release(job->set);
}

static bool read_rows(ProblemTuneJob *job, const Invocation *invocation, Error *error)
{
    SCOPED_STRINGS Strings names = strings_copy(&invocation->arguments), patterns = {0};
    SCOPED RowPositions rows = {0};
    if (!names.count && !job->tuning.request.only_stale)
        return error_set(error, ERROR_USAGE, "tune needs the rows to tune, or `all`");
    if (!names.count)
        names = strings_copy(&job->set->names);
    invocation_values(invocation, "kernel", &patterns);
    if (!problem_set_find_rows(job->set, &names, &rows, error) ||
        !problem_set_filter_rows(job->set, &patterns, &rows, error))
        return false;
    problem_tuning_add_rows(&job->tuning, job->set, &rows);
    return true;
}

static bool read_options(ProblemTuneJob *job, Context *context, const Invocation *invocation,
                         Error *error)
{
    ProblemTuning *tuning = &job->tuning;
    SCOPED DeviceChoices devices = {0};
    tuning->request.only_stale = invocation_has(invocation, "stale");
    tuning->overwrite = invocation_has(invocation, "overwrite");
    list_option(invocation, "config", &tuning->config_filters);
    bool ok = tune_read_limits(invocation, &tuning->request, error) &&
              read_rows(job, invocation, error) &&
              (problem_tuning_check_filters(tuning, error) || error_prefix(error, "--config")) &&
              context_check_problem_catalog(context, error) &&
              devices_option(context, invocation, &devices, error);
    vector_each (device, &devices)
        ok = ok && problem_tuning_add_device(tuning, context, *device,
                                             invocation_value(invocation, "journal"), error);
    return ok;
}

bool problem_tune(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                  Error *error)
{
    Context *context = workspace->context;
    bool dry_run = invocation_has(invocation, "dry-run");
    JobType type = {work, finish, release, .uses_device = !dry_run};
    if (!dry_run && !tune_may_start(workspace, &type, error))
        return false;
    ProblemTuneJob *job = xcalloc(1, sizeof *job);
    job->set = problem_set_retain(context_problems(context));
    problem_tuning_init(&job->tuning);
    if (!read_options(job, context, invocation, error)) {
        release(job);
        return false;
    }
    if (!dry_run) {
        open_caches_return_to_tuned(context);
        tune_progress_free(workspace->tuning);
        job->progress = workspace->tuning = tuner_new_progress(&job->tuning.request);
    }
    outcome->job = job_new(&type, job);
    return true;
}
