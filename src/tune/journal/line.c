#include "tune/journal/line.h"

#include "device/drivers.h"

#include <math.h>
#include <string.h>
#include <time.h>

enum { LONGEST_LOG = 4096 };

static const char *const space_members[] = {"device", "driver", "layer", "kernel", "fingerprint"};

static void add_timing(cJSON *line, const Timing *timing)
{
    json_add_real(line, "time_us", timing->median_us);
    json_add_real(line, "spread_us", timing->spread_us);
    cJSON *samples = cJSON_AddArrayToObject(line, "samples_us");
    for (int i = 0; i < timing->sample_count; i++)
        cJSON_AddItemToArray(samples, cJSON_CreateNumber(round(timing->samples_us[i] * 1e3) / 1e3));
}

cJSON *journal_line(const JournalTrial *trial, const TrialResult *result)
{
    char when[32];
    time_t now = time(NULL);
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &(struct tm){0}));
    const TuneKernel *kernel = trial->config->kernel;

    cJSON *line = cJSON_CreateObject();
    json_add_integer(line, "journal", JOURNAL_VERSION);
    json_add_string(line, "at", when);
    json_add_string(line, "device", trial->device->name);
    json_add_string(line, "driver", trial->device->driver);
    json_add_string(line, "layer", trial->config->variant->key);
    json_add_string(line, "kernel", kernel->name);
    json_add_string(line, "fingerprint", kernel->fingerprint);
    json_add_integer(line, "index", tune_config_index(trial->config));
    cJSON_AddItemToObject(line, "config", tune_config_to_json(trial->config));
    if (trial->is_default)
        cJSON_AddTrueToObject(line, "default");
    json_add_string(line, "status", trial_status_names.names[result->status]);
    if (result->status == TRIAL_OK) {
        add_timing(line, &result->timing);
    } else {
        json_add_string(line, "reason", result->reason);
        json_add_owned(line, "log",
                       xstrndup(result->log, text_whole_characters(result->log, LONGEST_LOG)));
        json_add_owned(line, "environment", driver_settings_hash());
    }
    json_add_real(line, "build_seconds", result->build_seconds);
    json_add_real(line, "verify_seconds", result->verify_seconds);
    json_add_real(line, "timing_seconds", result->timing_seconds);
    return line;
}

static bool is_config(const cJSON *config)
{
    json_each (value, config)
        if (!tunable_value_is_valid(value))
            return false;
    return cJSON_IsObject(config) && cJSON_GetArraySize(config) <= MOST_TUNABLES;
}

// A resumed run stores these times.
static const char *timing_fault(const cJSON *line)
{
    double time_us = json_number(line, "time_us"), spread_us = json_number(line, "spread_us");
    if (!device_time_is_possible(time_us) || !isfinite(time_us))
        return "time_us";
    return spread_us < 0 || !isfinite(spread_us) ? "spread_us" : NULL;
}

const char *journal_line_fault(const cJSON *line)
{
    if (json_integer(line, "journal") != JOURNAL_VERSION)
        return "journal";
    for (size_t i = 0; i < COUNT_OF(space_members); i++)
        if (!cJSON_IsString(json_get(line, space_members[i])))
            return space_members[i];
    if (!is_config(json_get(line, "config")))
        return "config";
    int status = names_find(&trial_status_names, json_string(line, "status"));
    if (status < 0)
        return "status";
    return status == TRIAL_OK ? timing_fault(line) : NULL;
}

TrialStatus journal_line_status(const cJSON *line)
{
    return (TrialStatus)names_find(&trial_status_names, json_string(line, "status"));
}

bool journal_line_has_this_environment(const cJSON *line)
{
    SCOPED char *hash = driver_settings_hash();
    return strcmp(json_string(line, "environment"), hash) == 0;
}

double journal_line_time_us(const cJSON *line)
{
    return journal_line_status(line) == TRIAL_OK ? json_number(line, "time_us") : 0;
}

char *journal_line_space(const cJSON *line)
{
    Text space = {0};
    for (size_t i = 0; i < COUNT_OF(space_members); i++)
        text_printf(&space, "%s\n", json_string(line, space_members[i]));
    return text_take(&space);
}
