#include "tune/search/replay.h"
#include "command/tune/options.h"
#include "command/workspace.h"

enum { DEFAULT_SEEDS = 50, MOST_SEEDS = 100000 };

typedef struct {
    ReplayRequest request;
    ReplayReport report;
} ReplayJob;

static bool replay_work(Task *task, void *state, Error *error)
{
    ReplayJob *job = state;
    return replay_files(&job->request, task, &job->report, error);
}

static void add_space(cJSON *row, const ReplayedSpace *space)
{
    json_add_string(row, "device", space->recording->device);
    json_add_string(row, "layer", space->recording->key);
    json_add_string(row, "kernel", space->recording->kernel);
    json_add_integer(row, "points", (int64_t)space->recording->points.count);
    json_add_integer(row, "near_best", space->near_best);
    json_add_real(row, "best_us", space->best_us);
    if (space->usual)
        json_add_real(row, "default_us", space->usual->time_us);
    json_add_integer(row, "trials", space->trials);
    cJSON *results = cJSON_AddArrayToObject(row, "strategies");
    vector_each (result, &space->results) {
        cJSON *item = json_append_object(results);
        json_add_string(item, "strategy", strategy_names.names[result->strategy]);
        json_add_real(item, "success_share", result->success_share);
        json_add_real(item, "median_gap", result->median_gap);
        json_add_real(item, "worst_gap", result->worst_gap);
    }
}

static bool replay_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    ReplayJob *job = state;
    json_add_integer(outcome->data, "seeds", (int64_t)job->request.replay.seeds);
    json_add_real(outcome->data, "within", job->request.replay.tolerance);
    cJSON *spaces = cJSON_AddArrayToObject(outcome->data, "spaces");
    vector_each (space, &job->report.spaces)
        add_space(json_append_object(spaces), space);
    outcome_take_notes(outcome, &job->report.notes);
    return true;
}

static void replay_release(void *state)
{
    SCOPED ReplayJob *job = state;
    strings_free(&job->request.paths);
    replay_report_free(&job->report);
}

static const JobType replay_job = {replay_work, replay_finish, replay_release};

static bool run_replay(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    (void)workspace;
    uint32_t strategies = BIT(STRATEGY_GUIDED) | BIT(STRATEGY_RANDOM);
    int64_t seed = 1, seeds = DEFAULT_SEEDS, workers = 1;
    double share = 0.1, tolerance = 0.05;
    if (!set_option(invocation, "strategy", &strategy_names, &strategies, error) ||
        !invocation_integer(invocation, "seed", 0, INT64_MAX, &seed, error) ||
        !invocation_integer(invocation, "seeds", 1, MOST_SEEDS, &seeds, error) ||
        !invocation_integer(invocation, "workers", 1, MOST_TUNING_WORKERS, &workers, error) ||
        !share_option(invocation, "share", &share, error) ||
        !share_option(invocation, "within", &tolerance, error))
        return false;
    Replay replay = {.first_seed = (uint64_t)seed,
                     .seeds = (size_t)seeds,
                     .workers = (size_t)workers,
                     .tolerance = tolerance,
                     .blind = invocation_has(invocation, "blind")};
    ReplayJob *job = xmalloc(sizeof *job);
    *job = (ReplayJob){{strings_copy(&invocation->arguments), strategies, share, replay}};
    outcome->job = job_new(&replay_job, job);
    return true;
}

static const Option replay_options[] = {
    {"strategy", "guided|random|exhaustive", "Repeatable (default guided and random)",
     COMPLETE_CHOICES},
    {"share", "PERCENT", "Of a space's points that a run may try (default 10%)"},
    {"within", "PERCENT", "Of the best time that counts as a success (default 5%)"},
    {"seeds", "N", "Runs for each space and strategy (default 50)"},
    {"seed", "N", "Of the first run (default 1)"},
    {"blind", NULL, "Don't start from the kernel's default configuration"},
    {"workers", "N", "Trials in flight, as on a machine with N cores (default 1)"},
    {0},
};

const Command replay_commands[] = {
    {"trials replay", "FILE...", 1, ANY_NUMBER, COMPLETE_PATH, replay_options,
     "Compare search strategies on recorded spaces, with no device",
     "A FILE is a journal, a recording from `trials export`, a Kernel Tuner cache or a T4 file; "
     "all but a journal may be gzipped. Each kernel, layer and device in it is a space; `tune "
     "--strategy exhaustive` records one in full. A run starts from the "
     "kernel's default, as `tune` does, but has no other layer's results to learn from.",
     run_replay},
    {0},
};
