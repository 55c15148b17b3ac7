#include "tune/result.h"

#include "base/statistics.h"
#include "layer/spec.h"
#include "tune/winner/winner.h"
#include "tune/run/figures.h"
#include "tune/run/item_progress.h"
#include "tune/winner/untuned.h"

// A device is noisy when its winners' times usually spread by more than this share.
#define TOLERATED_NOISE 0.05

static void add_best(const BestConfig *best, cJSON *row)
{
    const Candidate *candidate = &best->candidate;
    json_add_string(row, "kernel", candidate->kernel->name);
    json_add_integer(row, "index", config_index(candidate->kernel, &candidate->config));
    cJSON_AddItemToObject(row, "config", config_to_json(candidate->kernel, &candidate->config));
    json_add_owned(row, "variant", variant_label(candidate->layer));
    json_add_owned(row, "variant_layer", spec_format(candidate->layer));
    json_add_real(row, "time_us", best->time_us);
    json_add_real(row, "spread_us", best->spread_us);
    json_add_real(row, "gflops", layer_flops(candidate->layer) / best->time_us / 1e3);
    cJSON_AddBoolToObject(row, "confirmed", best->confirmed);
    char *refusal = untuned_refusal(best);
    json_add_string(row, "entry", refusal ? "refused" : best->was_stored ? "kept" : "new");
    json_add_owned(row, "refusal", refusal);
}

static void add_winner(const TuneItem *item, cJSON *row)
{
    const BestConfig *leader = best_of_item(item);
    if (leader) {
        add_best(leader, row);
    } else {
        cJSON_AddNullToObject(row, "kernel");
        cJSON_AddNullToObject(row, "index");
        cJSON_AddNullToObject(row, "time_us");
    }
    figures_add_time(row, "default_time_us", untuned_default_us(item));
    cJSON *variants = cJSON_AddArrayToObject(row, "variants");
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        if (item->bests[i].recorded_us > 0 && item->bests[i].verdict.when != STORE_ONCE_COMPARED)
            add_best(&item->bests[i], json_append_object(variants));
}

static void add_trials(const TuneItem *item, cJSON *row)
{
    int64_t counts[TRIAL_STATUS_COUNT] = {0};
    vector_each (trial, &item->finished)
        counts[trial->status] += !trial->resumed;
    figures_add_counts(row, "trials", counts);
    json_add_integer(row, "resumed", item->resumed);
    ItemProgress shown = item_progress_of(item);
    progress_add_failures(&shown, row);
    item_progress_free(&shown);
}

static void add_item(const TuneItem *item, cJSON *row)
{
    json_add_string(row, "name", item->layer->name);
    json_add_strings(row, "names", &item->names);
    json_add_integer(row, "count", (int64_t)item->names.count);
    json_add_string(row, "layer", item->spec);
    json_add_owned(row, "summary", spec_summary(&item->layer->layer));
    json_add_string(row, "device", item->device->name);
    json_add_string(row, "state",
                    item->state == ITEM_WAITING ? "unreached"
                                                : item_state_names.names[item->state]);
    json_add_string(row, "problem", item->problem);
    add_winner(item, row);
    add_trials(item, row);
}

// Over the layers that have both times.
static void add_totals(const TuneRun *run, const DeviceGroup *group, cJSON *row)
{
    double before_us = 0, after_us = 0;
    VECTOR(double) noises = {0};
    vector_each (each, &run->items) {
        const TuneItem *item = *each;
        const BestConfig *leader = best_of_item(item);
        if (item->group != group || !leader || untuned_default_us(item) == 0)
            continue;
        before_us += (double)item->names.count * untuned_default_us(item);
        after_us += (double)item->names.count * leader->time_us;
        vector_push(&noises, leader->spread_us / leader->time_us);
    }
    double noise = statistics_median(noises.items, noises.count);
    vector_free(&noises);
    figures_add_time(row, "default_time_us", before_us);
    figures_add_time(row, "time_us", after_us);
    json_add_real(row, "noise", noise);
    cJSON_AddBoolToObject(row, "noisy", noise > TOLERATED_NOISE);
}

static const char *ending_of(const TuneRun *run)
{
    return task_cancelled(run->task)    ? "interrupted"
           : run->stopped_by_user       ? "stopped"
           : run_seconds_left(run) == 0 ? "budget"
                                        : "complete";
}

void report_run(const TuneRun *run, cJSON *report)
{
    const TuneRequest *request = run->request;
    cJSON *layers = cJSON_AddArrayToObject(report, "layers");
    int64_t failed = 0, unreached = 0, winners = 0;
    vector_each (item, &run->items) {
        add_item(*item, json_append_object(layers));
        failed += (*item)->state == ITEM_FAILED;
        unreached += (*item)->state == ITEM_WAITING;
        winners += best_of_item(*item) != NULL;
    }
    cJSON *devices = cJSON_AddArrayToObject(report, "devices");
    vector_each (group, &request->groups) {
        cJSON *row = json_append_object(devices);
        json_add_string(row, "name", group->devices.items[0]->name);
        json_add_integer(row, "count", (int64_t)group->devices.count);
        json_add_string(row, "cache", group->cache_path);
        json_add_string(row, "journal", group->journal_path);
        add_totals(run, group, row);
    }
    json_add_integer(report, "winners", winners);
    json_add_integer(report, "failed", failed);
    json_add_integer(report, "unreached", unreached);
    json_add_string(report, "ending", ending_of(run));
    json_add_string(report, "strategy", strategy_names.names[request->strategy]);
    json_add_integer(report, "seed", (int64_t)request->seed);
    json_add_integer(report, "workers", (int64_t)run->thread_count);
    json_add_integer(report, "trials", run->trials);
    json_add_real(report, "seconds", run_seconds(run));
    figures_add_time(report, "budget_seconds", run->budget_seconds);
}
