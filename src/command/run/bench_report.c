// The data and the exit status of a `bench` that has ended.
#include "command/run/bench_job.h"

#include "context/times.h"
#include "layer/spec.h"
#include "layer/variants.h"
#include "select/passed_over.h"

#include <string.h>

// A spread beyond this share of the time is worth a warning.
#define NOISY_SHARE 0.1

typedef struct {
    int64_t failed, regressed, unjudged, noisy, unfinished;
    double time_us;
} Tally;

static void add_timing(const BenchJob *job, const Layer *layer, const TrialResult *result,
                       cJSON *object)
{
    double time_us = result->timing.median_us;
    json_add_real(object, "time_us", time_us);
    json_add_real(object, "gflops", layer_flops(layer) / time_us / 1e3);
    json_add_real(object, "spread_us", result->timing.spread_us);
    json_add_real(object, "gb_per_s", layer_bytes_moved(layer) / time_us / 1e3);
    if (job->has_roofline) {
        json_add_real(object, "roofline_share", roofline_time_us(&job->roofline, layer) / time_us);
        json_add_string(object, "bound",
                        roofline_is_memory_bound(&job->roofline, layer) ? "memory" : "arithmetic");
    }
    json_add_integer(object, "samples", result->timing.sample_count);
    json_add_integer(object, "launches_per_sample", result->timing.batch);
    json_add_real(object, "error_share", result->worst_error);
}

static void add_judgement(const BaselineTime *baseline, const Timing *timing, cJSON *object,
                          Tally *tally)
{
    if (baseline->time_us <= 0) {
        tally->unjudged++;
        return;
    }
    bool regressed = baseline_regressed(baseline, timing);
    json_add_real(object, "baseline_time_us", baseline->time_us);
    json_add_real(object, "change", timing->median_us / baseline->time_us - 1);
    cJSON_AddBoolToObject(object, "regressed", regressed);
    tally->regressed += regressed;
}

static void add_row(const BenchJob *job, const NamedLayer *named, const BenchRow *row,
                    const TrialResult *result, cJSON *object, Tally *tally)
{
    json_add_string(object, "name", named->name);
    json_add_owned(object, "spec", spec_format(&named->layer));
    pick_describe(&row->pick, &named->layer, object);
    json_add_string(object, "status",
                    result ? trial_status_names.names[result->status] : "unusable");
    if (result)
        json_add_owned(object, "variant", variant_label(&row->pick.choice.layer));
    if (!result || result->status != TRIAL_OK) {
        cJSON_AddNullToObject(object, "time_us");
        cJSON_AddNullToObject(object, "gflops");
        if (result) {
            json_add_string(object, "reason", result->reason);
            json_add_string(object, "log", result->log);
        }
        tally->failed++;
        return;
    }
    const Timing *timing = &result->timing;
    add_timing(job, &row->pick.choice.layer, result, object);
    if (job->baseline)
        add_judgement(&row->baseline, timing, object, tally);
    tally->noisy += timing->spread_us > NOISY_SHARE * timing->median_us;
    tally->time_us += timing->median_us;
}

static void add_notes(const BenchJob *job, const Tally *tally, Outcome *outcome)
{
    Strings passed_over = {0};
    vector_each (row, &job->rows)
        vector_each (note, &row->pick.passed_over)
            passed_over_add(&passed_over, xstrdup(*note));
    vector_each (note, &passed_over)
        outcome_note(outcome, "%s", *note);
    strings_free(&passed_over);
    vector_each (note, &job->notes)
        outcome_note(outcome, "%s", *note);
    if (tally->unfinished)
        outcome_note(outcome, "Interrupted before %d of the layers were timed.",
                     (int)tally->unfinished);
    if (tally->noisy)
        outcome_note(outcome, "The device is noisy: %d of the times spread by more than %.0f%%.",
                     (int)tally->noisy, NOISY_SHARE * 100);
    if (tally->unjudged)
        outcome_note(outcome, "The baseline has no time for %d of the layers.",
                     (int)tally->unjudged);
    const char *other = job->baseline ? baseline_device(job->baseline) : "";
    if (*other && strcmp(other, job->device->name) != 0)
        outcome_note(outcome, "The baseline was measured on another device: %s.", other);
}

static void remember_times(Workspace *workspace, const BenchJob *job)
{
    vector_each (measurement, &job->measurements)
        if (measurement->done && measurement->result.status == TRIAL_OK)
            bench_times_add(workspace->context, job->device, &measurement->choice,
                            measurement->result.timing.median_us);
}

bool bench_report(Workspace *workspace, void *state, Outcome *outcome, Error *error)
{
    (void)error;
    const BenchJob *job = state;
    remember_times(workspace, job);
    json_add_string(outcome->data, "device", job->device->name);
    json_add_string(outcome->data, "driver", job->device->driver);
    cJSON *objects = cJSON_AddArrayToObject(outcome->data, "layers");
    Tally tally = {0};
    for (size_t i = 0; i < job->rows.count; i++) {
        const BenchRow *row = &job->rows.items[i];
        const Measurement *measurement =
            row->pick.choice.kernel ? &job->measurements.items[row->measurement] : NULL;
        if (!measurement || measurement->done)
            add_row(job, &job->layers.items[i], row, measurement ? &measurement->result : NULL,
                    json_append_object(objects), &tally);
        else
            tally.unfinished++;
    }
    json_add_real(outcome->data, "total_time_us", tally.time_us);
    json_add_integer(outcome->data, "failed", tally.failed);
    if (job->has_roofline)
        roofline_to_json(&job->roofline, cJSON_AddObjectToObject(outcome->data, "roofline"));
    if (job->baseline) {
        json_add_real(outcome->data, "max_regression", job->tolerance);
        json_add_integer(outcome->data, "regressions", tally.regressed);
    }
    add_notes(job, &tally, outcome);
    outcome->status = tally.failed || tally.regressed ? STATUS_NO : STATUS_OK;
    return true;
}
