#include "command/run/baseline.h"

#include "base/file.h"
#include "base/number.h"

#include <math.h>
#include <string.h>

// A slowdown is clear when this share of the samples is so many spreads above the baseline.
#define CLEAR_SHARE 0.75
#define NOISE_SPREADS 2.0

static bool is_bench_output(const cJSON *object)
{
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(object, "layers"))
        if (json_number(row, "time_us") > 0)
            return true;
    return false;
}

static cJSON *last_bench_output(const char *text, const char *path, Error *error)
{
    cJSON *last = NULL;
    for (const char *at = text; *(at += strspn(at, " \t\r\n"));) {
        cJSON *object = cJSON_ParseWithOpts(at, &at, false);
        if (!object) {
            cJSON_Delete(last);
            json_syntax_error(text, strlen(text), (size_t)(at - text), path, error);
            return NULL;
        }
        bool wanted = is_bench_output(object);
        cJSON_Delete(wanted ? last : object);
        last = wanted ? object : last;
    }
    if (!last)
        error_set(error, ERROR_INPUT,
                  "%s has no timed layers; write a baseline with `bench all --json > %s`", path,
                  path);
    return last;
}

cJSON *baseline_load(const char *path, Error *error)
{
    char *text = file_read_text(path, 64 * MEBIBYTE, error);
    cJSON *baseline = text ? last_bench_output(text, path, error) : NULL;
    free(text);
    return baseline;
}

bool baseline_parse_tolerance(const char *text, double *tolerance, Error *error)
{
    char *digits = xstrndup(text, strlen(text) - text_ends_with(text, "%"));
    double percent = 0;
    bool ok = number_parse_real(digits, &percent, error) && percent >= 0;
    free(digits);
    *tolerance = percent / 100;
    return ok || error_set(error, ERROR_USAGE,
                           "--max-regression: expected a percentage such as 5%%, not '%s'", text);
}

BaselineTime baseline_find(const cJSON *baseline, const char *name, const char *spec,
                           double tolerance)
{
    const cJSON *row, *found = NULL;
    cJSON_ArrayForEach (row, json_get(baseline, "layers")) {
        bool same_name = strcmp(json_string(row, "name"), name) == 0;
        const char *row_spec = json_string(row, json_get(row, "spec") ? "spec" : "layer");
        bool same_layer = *row_spec ? strcmp(row_spec, spec) == 0 : same_name;
        if (same_layer && json_number(row, "time_us") > 0 && (!found || same_name))
            found = row;
    }
    return (BaselineTime){json_number(found, "time_us"), json_number(found, "spread_us"),
                          tolerance};
}

bool baseline_regressed(const BaselineTime *baseline, const Timing *timing)
{
    // Counting samples, rather than adding spreads, keeps a large slowdown from hiding in its
    // noise.
    double noise_us = fmin(NOISE_SPREADS * baseline->spread_us, baseline->time_us);
    int slower = 0;
    for (int i = 0; i < timing->sample_count; i++)
        slower += timing->samples_us[i] > baseline->time_us + noise_us;
    return baseline->time_us > 0 &&
           timing->median_us > (1 + baseline->tolerance) * baseline->time_us &&
           slower >= CLEAR_SHARE * timing->sample_count;
}
