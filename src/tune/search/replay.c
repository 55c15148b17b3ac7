#include "tune/search/replay.h"

#include "base/parallel.h"
#include "base/statistics.h"

#include <math.h>

typedef struct {
    const Recording *recording;
    const Replay *replay;
    const Task *task;
    double *found_us; // for each seed
} SeedRuns;

double replay_best_us(const Recording *recording)
{
    double best_us = 0;
    vector_each (point, &recording->points)
        if (point->time_us > 0 && (best_us == 0 || point->time_us < best_us))
            best_us = point->time_us;
    return best_us;
}

static void finish_trial(const Recording *recording, KernelSearch *kernel, size_t trial)
{
    Point point = kernel->tried.items[trial].point;
    kernel_search_record(kernel, &point, recording_find(recording, &point)->time_us);
}

static void run_seed(size_t seed, void *context)
{
    const SeedRuns *runs = context;
    const Replay *replay = runs->replay;
    Search search = {.strategy = replay->strategy, .random = {replay->first_seed + seed}};
    KernelSearch *kernel =
        search_add_kernel(&search, runs->recording->kernel, recording_space(runs->recording));
    if (!replay->blind && runs->recording->default_index != NO_DEFAULT)
        vector_push(&kernel->seeds,
                    recording_point(runs->recording, runs->recording->default_index));
    size_t finished = 0;
    while (kernel->tried.count < replay->trials && !search_exhausted(&search) &&
           !task_cancelled(runs->task)) {
        search_propose(&search, &(Point){0});
        if (kernel->tried.count - finished == replay->workers)
            finish_trial(runs->recording, kernel, finished++);
    }
    while (finished < kernel->tried.count)
        finish_trial(runs->recording, kernel, finished++);
    runs->found_us[seed] = kernel->best_us;
    search_free(&search);
}

ReplayResult replay_run(const Recording *recording, const Replay *replay, const Task *task)
{
    double *gaps = xcalloc(replay->seeds, sizeof *gaps), best_us = replay_best_us(recording);
    parallel_for(replay->seeds, run_seed, &(SeedRuns){recording, replay, task, gaps});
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
