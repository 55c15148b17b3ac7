#include "tune/run/report.h"

#include "base/statistics.h"
#include "layer/spec.h"
#include "tune/run/best.h"
#include "tune/run/figures.h"
#include "tune/run/item_progress.h"
#include "tune/run/untuned.h"

// A device is noisy when its winners' times usually spread by more than this share.
#define TOLERATED_NOISE 0.05

static void add_champion(const Champion *champion, cJSON *row)
{
    const Candidate *candidate = &champion->candidate;
    json_add_string(row, "kernel", candidate->kernel->name);
    json_add_integer(row, "index", config_index(candidate->kernel, &candidate->config));
    cJSON_AddItemToObject(row, "config", config_to_json(candidate->kernel, &candidate->config));
    json_add_owned(row, "variant", variant_label(candidate->layer));
    json_add_owned(row, "variant_layer", spec_format(candidate->layer));
    json_add_real(row, "time_us", champion->time_us);
    json_add_real(row, "spread_us", champion->spread_us);
    json_add_real(row, "gflops", layer_flops(candidate->layer) / champion->time_us / 1e3);
    cJSON_AddBoolToObject(row, "confirmed", champion->confirmed);
    char *refusal = untuned_refusal(champion);
    json_add_string(row, "entry", refusal ? "refused" : champion->incumbent ? "kept" : "new");
    json_add_owned(row, "refusal", refusal);
}

static void add_winner(const Subject *subject, cJSON *row)
{
    const Champion *leader = standings_leader(subject);
    if (leader) {
        add_champion(leader, row);
    } else {
        cJSON_AddNullToObject(row, "kernel");
        cJSON_AddNullToObject(row, "index");
        cJSON_AddNullToObject(row, "time_us");
    }
    figures_add_time(row, "default_time_us", untuned_default_us(subject));
    cJSON *variants = cJSON_AddArrayToObject(row, "variants");
    for (size_t i = 0; i < MAX_VARIANTS; i++)
        if (subject->champions[i].recorded_us > 0 &&
            subject->champions[i].admission.when != ADMIT_ONCE_COMPARED)
            add_champion(&subject->champions[i], json_append_object(variants));
}

static void add_trials(const Subject *subject, cJSON *row)
{
    int64_t counts[TRIAL_STATUS_COUNT] = {0};
    vector_each (attempt, &subject->attempts)
        counts[attempt->status] += !attempt->resumed;
    figures_add_counts(row, "trials", counts);
    json_add_integer(row, "resumed", subject->resumed);
    ItemProgress portrait = portrait_of(subject);
    board_add_failures(&portrait, row);
    board_layer_free(&portrait);
}

static void add_subject(const Subject *subject, cJSON *row)
{
    json_add_string(row, "name", subject->layer->name);
    json_add_strings(row, "names", &subject->names);
    json_add_integer(row, "count", (int64_t)subject->names.count);
    json_add_string(row, "layer", subject->spec);
    json_add_owned(row, "summary", spec_summary(&subject->layer->layer));
    json_add_string(row, "device", subject->device->name);
    json_add_string(row, "state",
                    subject->state == ITEM_WAITING ? "unreached"
                                                   : board_state_names.names[subject->state]);
    json_add_string(row, "problem", subject->problem);
    add_winner(subject, row);
    add_trials(subject, row);
}

// Over the layers that have both times.
static void add_totals(const Run *run, const Site *site, cJSON *row)
{
    double before_us = 0, after_us = 0;
    VECTOR(double) noises = {0};
    vector_each (each, &run->subjects) {
        const Subject *subject = *each;
        const Champion *leader = standings_leader(subject);
        if (subject->site != site || !leader || untuned_default_us(subject) == 0)
            continue;
        before_us += (double)subject->names.count * untuned_default_us(subject);
        after_us += (double)subject->names.count * leader->time_us;
        vector_push(&noises, leader->spread_us / leader->time_us);
    }
    double noise = statistics_median(noises.items, noises.count);
    vector_free(&noises);
    figures_add_time(row, "default_time_us", before_us);
    figures_add_time(row, "time_us", after_us);
    json_add_real(row, "noise", noise);
    cJSON_AddBoolToObject(row, "noisy", noise > TOLERATED_NOISE);
}

static const char *ending_of(const Run *run)
{
    return task_cancelled(run->task)    ? "interrupted"
           : run->stopped_by_user       ? "stopped"
           : run_seconds_left(run) == 0 ? "budget"
                                        : "complete";
}

void report_run(const Run *run, cJSON *report)
{
    const TuneRequest *request = run->request;
    cJSON *layers = cJSON_AddArrayToObject(report, "layers");
    int64_t failed = 0, unreached = 0, winners = 0;
    vector_each (subject, &run->subjects) {
        add_subject(*subject, json_append_object(layers));
        failed += (*subject)->state == ITEM_FAILED;
        unreached += (*subject)->state == ITEM_WAITING;
        winners += standings_leader(*subject) != NULL;
    }
    cJSON *devices = cJSON_AddArrayToObject(report, "devices");
    vector_each (site, &request->sites) {
        cJSON *row = json_append_object(devices);
        json_add_string(row, "name", site->devices.items[0]->name);
        json_add_integer(row, "count", (int64_t)site->devices.count);
        json_add_string(row, "cache", site->cache_path);
        json_add_string(row, "journal", site->journal_path);
        add_totals(run, site, row);
    }
    json_add_integer(report, "winners", winners);
    json_add_integer(report, "failed", failed);
    json_add_integer(report, "unreached", unreached);
    json_add_string(report, "ending", ending_of(run));
    json_add_string(report, "strategy", strategy_names.names[request->strategy]);
    json_add_integer(report, "seed", (int64_t)request->seed);
    json_add_integer(report, "workers", (int64_t)run->hand_count);
    json_add_integer(report, "trials", run->trials);
    json_add_real(report, "seconds", run_seconds(run));
    figures_add_time(report, "budget_seconds", run->budget_seconds);
}
