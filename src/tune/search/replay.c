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
    SCOPED_WITH(search_free)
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
}

ReplayResult replay_run(const Recording *recording, const Replay *replay, const Task *task)
{
    SCOPED double *gaps = xcalloc(replay->seeds, sizeof *gaps);
    double best_us = replay_best_us(recording);
    parallel_for(replay->seeds, run_seed, &(SeedRuns){recording, replay, task, gaps});
    ReplayResult result = {replay->strategy};
    size_t successes = 0;
    for (size_t i = 0; i < replay->seeds; i++) {
        gaps[i] = gaps[i] > 0 ? gaps[i] / best_us - 1 : INFINITY;
        successes += gaps[i] <= replay->tolerance;
        result.worst_gap = fmax(result.worst_gap, gaps[i]);
    }
    result.success_share = (double)successes / (double)replay->seeds;
    result.median_gap = statistics_median(gaps, replay->seeds);
    return result;
}

static ReplayedSpace replay_space(const ReplayRequest *request, const Recording *recording,
                                  const Task *task)
{
    double points = (double)recording->points.count;
    Replay replay = request->replay;
    replay.trials = (size_t)fmax(fmin(floor(request->share * points + 1e-9), points), 1);
    ReplayedSpace space = {recording, (int64_t)replay.trials, .best_us = replay_best_us(recording)};
    vector_each (point, &recording->points) {
        space.near_best +=
            point->time_us > 0 && point->time_us / space.best_us - 1 <= replay.tolerance;
        if (point->index == recording->default_index)
            space.usual = point;
    }
    for (replay.strategy = 0; replay.strategy < strategy_names.count; replay.strategy++)
        if (request->strategies & BIT(replay.strategy) && space.best_us > 0)
            vector_push(&space.results, replay_run(recording, &replay, task));
    return space;
}

bool replay_files(const ReplayRequest *request, Task *task, ReplayReport *report, Error *error)
{
    Recordings *recordings = &report->recordings;
    bool ok = true;
    vector_each (path, &request->paths)
        ok = ok && recordings_read(*path, task, recordings, &report->notes, error);
    for (size_t i = 0; ok && i < recordings->count; i++) {
        task_report(task, (double)i / (double)recordings->count, -1, "replaying %zu/%zu", i + 1,
                    recordings->count);
        vector_push(&report->spaces, replay_space(request, &recordings->items[i], task));
        ok = task_continue(task, error);
    }
    return ok;
}

void replay_report_free(ReplayReport *report)
{
    vector_each (space, &report->spaces)
        vector_free(&space->results);
    vector_free(&report->spaces);
    recordings_free(&report->recordings);
    strings_free(&report->notes);
}
