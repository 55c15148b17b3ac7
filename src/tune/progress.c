#include "tune/progress.h"

#include "tune/run/figures.h"

static const char *const phases[] = {"covering", "searching", "finals", "ended"};
const Names tuning_phase_names = NAMES("phase", phases);

static const char *const states[] = {"waiting", "tuning", "done", "skipped", "failed"};
const Names item_state_names = NAMES("state", states);

static void add_points(const ItemProgress *layer, cJSON *object)
{
    cJSON *points = cJSON_AddArrayToObject(object, "points");
    vector_each (point, &layer->points) {
        cJSON *row = json_append_object(points);
        json_add_real(row, "seconds", point->seconds);
        json_add_string(row, "status", trial_status_names.names[point->outcome]);
        json_add_real(row, "time_us", point->time_us);
        json_add_real(row, "best_us", point->best_us);
    }
}

static void add_leaders(const ItemProgress *layer, cJSON *object)
{
    cJSON *leaders = cJSON_AddArrayToObject(object, "leaders");
    vector_each (leader, &layer->leaders) {
        cJSON *row = json_append_object(leaders);
        json_add_string(row, "kernel", leader->kernel);
        json_add_integer(row, "index", leader->index);
        json_add_string(row, "variant", leader->variant);
        json_add_string(row, "config", leader->config);
        json_add_real(row, "time_us", leader->time_us);
        json_add_real(row, "spread_us", leader->spread_us);
        json_add_real(row, "gflops", leader->gflops);
        cJSON_AddBoolToObject(row, "confirmed", leader->confirmed);
        cJSON_AddBoolToObject(row, "saved", leader->saved);
    }
}

void progress_add_failures(const ItemProgress *layer, cJSON *object)
{
    cJSON *failures = cJSON_AddArrayToObject(object, "failures");
    vector_each (failure, &layer->failures) {
        cJSON *row = json_append_object(failures);
        json_add_string(row, "status", trial_status_names.names[failure->outcome]);
        json_add_string(row, "kernel", failure->kernel);
        json_add_string(row, "variant", failure->variant);
        json_add_string(row, "config", failure->config);
        json_add_string(row, "reason", failure->message);
        json_add_string(row, "log", failure->log);
    }
}

static void add_importance(const ItemProgress *layer, cJSON *object)
{
    cJSON *importance = cJSON_AddArrayToObject(object, "importance");
    vector_each (tunable, &layer->importance) {
        cJSON *row = json_append_object(importance);
        json_add_string(row, "tunable", tunable->name);
        json_add_real(row, "share", tunable->share);
        json_add_integer(row, "best_value", tunable->best_value);
    }
}

const TopTrial *item_progress_best(const ItemProgress *layer)
{
    vector_each (leader, &layer->leaders)
        if (leader->saved)
            return leader;
    return layer->leaders.count ? &layer->leaders.items[0] : NULL;
}

void progress_layer_to_json(const ItemProgress *layer, bool detailed, cJSON *object)
{
    const TopTrial *leader = item_progress_best(layer);
    json_add_string(object, "name", layer->name);
    json_add_string(object, "layer", layer->spec);
    json_add_string(object, "device", layer->device);
    json_add_integer(object, "count", layer->count);
    json_add_string(object, "state", states[layer->state]);
    json_add_string(object, "problem", layer->problem);
    figures_add_estimate(object, "fraction", layer->fraction);
    figures_add_estimate(object, "seconds_left", layer->seconds_left);
    json_add_string(object, "kernel", leader ? leader->kernel : NULL);
    figures_add_time(object, "time_us", leader ? leader->time_us : 0);
    figures_add_time(object, "default_time_us", layer->default_time_us);
    figures_add_counts(object, "trials", layer->outcomes);
    if (!detailed)
        return;
    add_points(layer, object);
    add_leaders(layer, object);
    progress_add_failures(layer, object);
    add_importance(layer, object);
}

void progress_to_json(const TuneProgress *progress, cJSON *object)
{
    json_add_string(object, "phase", phases[progress->phase]);
    cJSON_AddBoolToObject(object, "paused", progress->paused);
    figures_add_time(object, "budget_seconds", progress->budget_seconds);
    json_add_real(object, "seconds", progress->seconds);
    figures_add_estimate(object, "seconds_left", progress->seconds_left);
    figures_add_estimate(object, "fraction", progress->fraction);
    json_add_real(object, "trials_per_second", progress->trials_per_second);
}

void item_progress_free(ItemProgress *layer)
{
    vector_each (leader, &layer->leaders) {
        free(leader->kernel);
        free(leader->variant);
        free(leader->config);
    }
    vector_each (failure, &layer->failures) {
        free(failure->kernel);
        free(failure->variant);
        free(failure->config);
        free(failure->message);
        free(failure->log);
    }
    vector_each (tunable, &layer->importance)
        free(tunable->name);
    vector_free(&layer->points);
    vector_free(&layer->leaders);
    vector_free(&layer->failures);
    vector_free(&layer->importance);
    free(layer->name);
    free(layer->spec);
    free(layer->device);
    free(layer->problem);
}

void tune_progress_free(TuneProgress *progress)
{
    if (!progress)
        return;
    vector_each (layer, &progress->layers)
        item_progress_free(layer);
    vector_free(&progress->layers);
    free(progress);
}
