#include "measure/bench.h"

#include "layer/spec.h"
#include "measure/candidate.h"
#include "select/passed_over.h"

#include <string.h>

#define DEFAULT_TOLERANCE 0.05
// A spread beyond this share of the time is worth a warning.
#define NOISY_SHARE 0.1

Bench bench_new(void)
{
    return (Bench){.effort = EFFORT_CAREFUL,
                   .timeout = DEFAULT_TIMEOUT_SECONDS,
                   .seed = REFERENCE_DEFAULT_SEED,
                   .tolerance = DEFAULT_TOLERANCE};
}

static BaselineTime baseline_time(const Bench *bench, const NamedLayer *layer)
{
    if (!bench->baseline)
        return (BaselineTime){0};
    SCOPED char *spec = spec_format(&layer->layer);
    return baseline_find(bench->baseline, layer->name, spec, bench->tolerance);
}

bool bench_baseline_applies(const Bench *bench, const LayerList *layers)
{
    vector_each (layer, layers)
        if (baseline_time(bench, layer).time_us > 0)
            return true;
    return !bench->baseline;
}

bool bench_add_row(Bench *bench, const NamedLayer *layer, const Selector *selector,
                   const PickRequest *request, Error *error)
{
    BenchRow row = {layer, .trial = bench->trials.count, .baseline = baseline_time(bench, layer)};
    const Choice *choice = &row.pick.choice;
    if (!verdict_layer_fits(&layer->layer, bench->device, error))
        return error_prefix(error, "%s", layer->name);
    if (!pick_kernel(selector, &layer->layer, request, &row.pick, error) ||
        (choice->kernel && !kernel_require_source(choice->kernel, error))) {
        pick_free(&row.pick);
        return false;
    }
    // Equal layers of a model may have different variants.
    SCOPED char *key = choice->kernel ? choice_key(choice) : NULL;
    if (key && map_add(&bench->trial_positions, key, &row.trial))
        vector_push(&bench->trials, (BenchTrial){layer->name, *choice, row.baseline});
    vector_push(&bench->rows, row);
    return true;
}

void bench_clear_rows(Bench *bench)
{
    vector_each (row, &bench->rows)
        pick_free(&row->pick);
    vector_free(&bench->rows);
    vector_each (trial, &bench->trials)
        trial_result_free(&trial->result);
    vector_free(&bench->trials);
    map_free(&bench->trial_positions);
}

static bool any_timed(const Bench *bench)
{
    vector_each (trial, &bench->trials)
        if (trial->done && trial->result.status == TRIAL_OK)
            return true;
    return false;
}

static void find_roofline(Bench *bench, const PoolThread *thread)
{
    if (bench->roofline_use == ROOFLINE_OFF || device_is_simulated(bench->device) ||
        !any_timed(bench))
        return;
    bench->has_roofline =
        bench->roofline_use == ROOFLINE_LOAD && roofline_load(bench->device, &bench->roofline);
    if (bench->has_roofline)
        return;
    task_report(thread->wait.task, -1, -1, "measuring the device's roofline");
    Error error;
    bench->has_roofline = roofline_measure(thread->worker, &thread->wait, &bench->roofline, &error);
    if (!bench->has_roofline && error.code != ERROR_INTERRUPTED)
        strings_printf(&bench->notes, "There is no roofline: %s.", error.message);
}

static void add_up_rows(Bench *bench)
{
    int unfinished = 0, noisy = 0, without_baseline = 0;
    vector_each (row, &bench->rows) {
        const BenchTrial *trial = row->pick.choice.kernel ? &bench->trials.items[row->trial] : NULL;
        row->result = trial && trial->done ? &trial->result : NULL;
        if (trial && !trial->done) {
            unfinished++;
        } else if (!trial || trial->result.status != TRIAL_OK) {
            bench->failed++;
        } else {
            const Timing *timing = &trial->result.timing;
            row->regressed = baseline_regressed(&row->baseline, timing);
            bench->regressed += row->regressed;
            bench->total_time_us += timing->median_us;
            noisy += timing->spread_us > NOISY_SHARE * timing->median_us;
            without_baseline += bench->baseline && row->baseline.time_us <= 0;
        }
    }
    Strings *notes = &bench->notes;
    if (unfinished)
        strings_printf(notes, "Interrupted before %d of the layers were timed.", unfinished);
    if (noisy)
        strings_printf(notes, "The device is noisy: %d of the times spread by more than %.0f%%.",
                       noisy, NOISY_SHARE * 100);
    if (without_baseline)
        strings_printf(notes, "The baseline has no time for %d of the layers.", without_baseline);
    const char *other = bench->baseline ? baseline_device(bench->baseline) : "";
    if (*other && strcmp(other, bench->device->name) != 0)
        strings_printf(notes, "The baseline was measured on another device: %s.", other);
}

bool bench_run(Bench *bench, Task *task, Error *error)
{
    vector_each (row, &bench->rows)
        vector_each (note, &row->pick.passed_over)
            passed_over_add(&bench->notes, xstrdup(*note));
    WorkerPool *pool = worker_pool_on(bench->device, bench->trials.count, task);
    bool ok = bench_run_trials(bench, pool, error);
    find_roofline(bench, worker_pool_thread(pool, 0));
    worker_pool_free(pool);
    add_up_rows(bench);
    return ok || (error->code == ERROR_INTERRUPTED && any_timed(bench));
}

void bench_free(Bench *bench)
{
    bench_clear_rows(bench);
    baseline_free(bench->baseline);
    strings_free(&bench->notes);
}
