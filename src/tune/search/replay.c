#include "tune/search/replay.h"

#include "base/parallel.h"
#include "base/statistics.h"

#include <math.h>

typedef struct {
    const Recording *recording;
    const Replay *replay;
    const Task *task;
    double *found_us; // for each seed
} Runs;

double replay_best_us(const Recording *recording)
{
    double best_us = 0;
    vector_each (point, &recording->points)
        if (point->time_us > 0 && (best_us == 0 || point->time_us < best_us))
            best_us = point->time_us;
    return best_us;
}

static void finish_trial(const Recording *recording, Arm *arm, size_t trial)
{
    Point point = arm->observations.items[trial].point;
    arm_observe(arm, &point, recording_find(recording, &point)->time_us);
}

static void run_seed(size_t seed, void *context)
{
    const Runs *runs = context;
    const Replay *replay = runs->replay;
    Search search = {.strategy = replay->strategy, .random = {replay->first_seed + seed}};
    Arm *arm = search_add_arm(&search, runs->recording->kernel, recording_space(runs->recording));
    if (!replay->blind && runs->recording->default_index != NO_DEFAULT)
        vector_push(&arm->seeds, recording_point(runs->recording, runs->recording->default_index));
    size_t finished = 0;
    while (arm->observations.count < replay->trials && !search_exhausted(&search) &&
           !task_cancelled(runs->task)) {
        search_propose(&search, &(Point){0});
        if (arm->observations.count - finished == replay->workers)
            finish_trial(runs->recording, arm, finished++);
    }
    while (finished < arm->observations.count)
        finish_trial(runs->recording, arm, finished++);
    runs->found_us[seed] = arm->best_us;
    search_free(&search);
}

ReplayResult replay_run(const Recording *recording, const Replay *replay, const Task *task)
{
    double *gaps = xcalloc(replay->seeds, sizeof *gaps), best_us = replay_best_us(recording);
    parallel_for(replay->seeds, run_seed, &(Runs){recording, replay, task, gaps});
    ReplayResult result = {0};
    size_t successes = 0;
    for (size_t i = 0; i < replay->seeds; i++) {
        gaps[i] = gaps[i] > 0 ? gaps[i] / best_us - 1 : INFINITY;
        successes += gaps[i] <= replay->tolerance;
        result.worst_gap = fmax(result.worst_gap, gaps[i]);
    }
    result.success_share = (double)successes / (double)replay->seeds;
    result.median_gap = statistics_median(gaps, replay->seeds);
    free(gaps);
    return result;
}
