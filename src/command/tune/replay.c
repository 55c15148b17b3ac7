#include "tune/search/replay.h"
#include "base/number.h"
#include "command/tune/options.h"
#include "command/workspace.h"

#include <math.h>

enum { DEFAULT_SEEDS = 50, MOST_SEEDS = 100000 };

typedef struct {
    Strings paths, notes;
    uint32_t strategies; // a bit for each
    int64_t seed, seeds, workers;
    double share, tolerance;
    bool blind;
    cJSON *spaces;
} Replaying;

static void replay_space(const Replaying *replaying, const Recording *recording, Task *task)
{
    double points = (double)recording->points.count, best_us = replay_best_us(recording);
    Replay replay = {
        .first_seed = (uint64_t)replaying->seed,
        .seeds = (size_t)replaying->seeds,
        .trials = (size_t)fmax(fmin(floor(replaying->share * points + 1e-9), points), 1),
        .workers = (size_t)replaying->workers,
        .tolerance = replaying->tolerance,
        .blind = replaying->blind,
    };
    int64_t near_best = 0;
    vector_each (point, &recording->points)
        near_best += point->time_us > 0 && point->time_us / best_us - 1 <= replay.tolerance;
    cJSON *row = json_append_object(replaying->spaces);
    json_add_string(row, "device", recording->device);
    json_add_string(row, "layer", recording->layer);
    json_add_string(row, "kernel", recording->kernel);
    json_add_integer(row, "points", (int64_t)recording->points.count);
    json_add_integer(row, "near_best", near_best);
    json_add_real(row, "best_us", best_us);
    Point start = recording_point(recording, max_i64(recording->default_index, 0));
    const RecordedPoint *usual = recording_find(recording, &start);
    if (usual && recording->default_index != NO_DEFAULT)
        json_add_real(row, "default_us", usual->time_us);
    json_add_integer(row, "trials", (int64_t)replay.trials);
    cJSON *results = cJSON_AddArrayToObject(row, "strategies");
    for (size_t i = 0; i < strategy_names.count && best_us > 0; i++) {
        if (!(replaying->strategies & BIT(i)))
            continue;
        replay.strategy = (Strategy)i;
        ReplayResult result = replay_run(recording, &replay, task);
        cJSON *item = json_append_object(results);
        json_add_string(item, "strategy", strategy_names.names[i]);
        json_add_real(item, "success_share", result.success_share);
        json_add_real(item, "median_gap", result.median_gap);
        json_add_real(item, "worst_gap", result.worst_gap);
    }
}

static bool replay_work(Task *task, void *state, Error *error)
{
    Replaying *replaying = state;
    Recordings recordings = {0};
    bool ok = true;
    vector_each (path, &replaying->paths)
        ok = ok && recordings_read(*path, task, &recordings, &replaying->notes, error);
    for (size_t i = 0; ok && i < recordings.count; i++) {
        task_report(task, (double)i / (double)recordings.count, -1, "replaying %zu/%zu", i + 1,
                    recordings.count);
        replay_space(replaying, &recordings.items[i], task);
        ok = task_continue(task, error);
    }
    recordings_free(&recordings);
    return ok;
}

static bool replay_finish(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)workspace, (void)error;
    Replaying *replaying = state;
    json_add_integer(outcome->data, "seeds", replaying->seeds);
    json_add_real(outcome->data, "within", replaying->tolerance);
    cJSON_AddItemToObject(outcome->data, "spaces", replaying->spaces);
    replaying->spaces = NULL;
    vector_each (note, &replaying->notes)
        outcome_note(outcome, "%s", *note);
    return true;
}

static void replay_release(void *state)
{
    Replaying *replaying = state;
    strings_free(&replaying->paths);
    strings_free(&replaying->notes);
    cJSON_Delete(replaying->spaces);
    free(replaying);
}

static const JobType replay_job = {replay_work, replay_finish, replay_release};

static bool run_replay(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                       Error *error)
{
    (void)workspace;
    Replaying options = {
        .strategies = BIT(STRATEGY_GUIDED) | BIT(STRATEGY_RANDOM),
        .seed = 1,
        .seeds = DEFAULT_SEEDS,
        .workers = 1,
        .share = 0.1,
        .tolerance = 0.05,
    };
    if (!set_option(invocation, "strategy", &strategy_names, &options.strategies, error) ||
        !invocation_integer(invocation, "seed", 0, INT64_MAX, &options.seed, error) ||
        !invocation_integer(invocation, "seeds", 1, MOST_SEEDS, &options.seeds, error) ||
        !invocation_integer(invocation, "workers", 1, MOST_TUNING_WORKERS, &options.workers,
                            error) ||
        !share_option(invocation, "share", &options.share, error) ||
        !share_option(invocation, "within", &options.tolerance, error))
        return false;
    Replaying *replaying = xmalloc(sizeof *replaying);
    *replaying = options;
    replaying->blind = invocation_has(invocation, "blind");
    replaying->paths = strings_copy(&invocation->arguments);
    replaying->spaces = cJSON_CreateArray();
    outcome->job = job_new(&replay_job, replaying);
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
     "A FILE is a journal, or a recording from `trials export`. Each kernel, layer and device in "
     "it is a space; `tune --strategy exhaustive` records one in full. A run starts from the "
     "kernel's default, as `tune` does, but has no other layer's results to learn from.",
     run_replay},
    {0},
};
