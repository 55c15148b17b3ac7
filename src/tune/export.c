#include "tune/export.h"

#include "tune/journal.h"
#include "tune/recording.h"

#include <string.h>

static const char *const formats[] = {"csv", "t4", "recording"};
const Names export_format_names = NAMES("format", formats);

// Spreadsheets turn what looks like a formula, a number or a date into one, even in quotes.
static bool needs_text_mark(const char *string)
{
    const char *first = string + strspn(string, " ");
    return *first && strchr("=+-@\t\r\n.0123456789", *first);
}

static void append_csv_text(const char *string, bool marked, Text *text)
{
    text_append(text, marked && needs_text_mark(string) ? "\"'" : "\"");
    for (; *string; string++)
        text_append_bytes(text, *string == '"' ? "\"\"" : string, *string == '"' ? 2 : 1);
    text_append(text, "\"");
}

// The time stamp is the one text that should become a date.
static void append_csv_cell(const cJSON *item, Text *text)
{
    if (cJSON_IsNumber(item)) {
        text_printf(text, "%.15g", item->valuedouble);
    } else if (cJSON_IsString(item)) {
        const char *string = item->valuestring;
        bool stamp = strcmp(item->string, "at") == 0 && !string[strspn(string, "0123456789-:TZ")];
        append_csv_text(string, !stamp, text);
    }
}

static void format_csv(const cJSON *lines, Text *text)
{
    static const char *const fields[] = {
        "at",          "device",        "driver",         "layer",          "kernel",
        "fingerprint", "index",         "status",         "time_us",        "spread_us",
        "reason",      "build_seconds", "verify_seconds", "timing_seconds",
    };
    Strings tunables = {0};
    const cJSON *line, *member;
    cJSON_ArrayForEach (line, lines)
        cJSON_ArrayForEach (member, json_get(line, "config"))
            if (!strings_contain(&tunables, member->string))
                strings_add(&tunables, member->string);

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        text_printf(text, "%s%s", i ? "," : "", fields[i]);
    vector_each (tunable, &tunables) {
        char *title = xasprintf("config.%s", *tunable);
        text_append(text, ",");
        append_csv_text(title, true, text);
        free(title);
    }
    cJSON_ArrayForEach (line, lines) {
        for (size_t i = 0; i < COUNT_OF(fields); i++) {
            text_append(text, i ? "," : "\r\n");
            append_csv_cell(json_get(line, fields[i]), text);
        }
        vector_each (tunable, &tunables) {
            text_append(text, ",");
            append_csv_cell(json_get(json_get(line, "config"), *tunable), text);
        }
    }
    text_append(text, "\r\n");
    strings_free(&tunables);
}

static bool varies(const cJSON *lines, const char *field)
{
    const cJSON *line;
    cJSON_ArrayForEach (line, lines)
        if (strcmp(json_string(line, field), json_string(lines->child, field)) != 0)
            return true;
    return false;
}

// T4 has all its times in milliseconds.
static void add_t4_times(const cJSON *line, cJSON *result)
{
    cJSON *times = cJSON_AddObjectToObject(result, "times");
    json_add_real(times, "compilation_time", json_number(line, "build_seconds") * 1e3);
    // Kernel Tuner writes and reads the same under a shorter name than the schema's.
    json_add_real(times, "compilation", json_number(line, "build_seconds") * 1e3);
    json_add_real(times, "benchmark", json_number(line, "timing_seconds") * 1e3);
    json_add_real(times, "validation", json_number(line, "verify_seconds") * 1e3);
    json_add_real(times, "framework", 0);
    json_add_real(times, "search_algorithm", 0);
    cJSON *runtimes = cJSON_AddArrayToObject(times, "runtimes");
    const cJSON *sample;
    cJSON_ArrayForEach (sample, json_get(line, "samples_us"))
        cJSON_AddItemToArray(runtimes, cJSON_CreateNumber(sample->valuedouble / 1e3));
}

static void add_t4_outcome(const cJSON *line, cJSON *result)
{
    static const char *const invalidities[TRIAL_STATUS_COUNT] = {
        [TRIAL_OK] = "correct",
        [TRIAL_BUILD_FAILED] = "compile",
        [TRIAL_LAUNCH_FAILED] = "runtime",
        [TRIAL_WRONG] = "correctness",
        [TRIAL_CRASHED] = "runtime",
        [TRIAL_TIMEOUT] = "timeout",
    };
    TrialStatus status = journal_status(line);
    json_add_string(result, "invalidity", invalidities[status]);
    json_add_integer(result, "correctness", status == TRIAL_OK);
    cJSON_AddItemToObject(result, "objectives",
                          cJSON_CreateStringArray((const char *[]){"time"}, 1));
    cJSON *measurement = json_append_object(cJSON_AddArrayToObject(result, "measurements"));
    json_add_string(measurement, "name", "time");
    if (status == TRIAL_OK)
        json_add_real(measurement, "value", json_number(line, "time_us") / 1e3);
    else
        json_add_string(measurement, "value", invalidities[status]);
    json_add_string(measurement, "unit", "ms");
}

// A T4 file describes one space. What sets the lines apart besides their tunables becomes part of
// the configuration, and what they share goes into the metadata.
static void format_t4(const cJSON *lines, Text *text)
{
    static const char *const contexts[] = {"device", "driver", "layer", "kernel"};
    cJSON *root = cJSON_CreateObject();
    json_add_string(root, "schema_version", "1.0.0");
    cJSON *metadata = cJSON_AddObjectToObject(root, "metadata");
    json_add_string(metadata, "timeunit", "milliseconds");
    bool varied[COUNT_OF(contexts)];
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        if (!(varied[i] = varies(lines, contexts[i])) && lines->child)
            json_add_string(metadata, contexts[i], json_string(lines->child, contexts[i]));

    cJSON *results = cJSON_AddArrayToObject(root, "results");
    const cJSON *line;
    cJSON_ArrayForEach (line, lines) {
        cJSON *result = json_append_object(results);
        cJSON *configuration = cJSON_Duplicate(json_get(line, "config"), true);
        for (size_t i = 0; i < COUNT_OF(contexts); i++)
            if (varied[i] && !json_get(configuration, contexts[i]))
                json_add_string(configuration, contexts[i], json_string(line, contexts[i]));
        json_add_string(result, "timestamp", json_string(line, "at"));
        cJSON_AddItemToObject(result, "configuration", configuration);
        add_t4_times(line, result);
        add_t4_outcome(line, result);
    }
    char *json = cJSON_Print(root);
    text_printf(text, "%s\n", json);
    free(json);
    cJSON_Delete(root);
}

static void format_recording(const cJSON *lines, Text *text)
{
    Recordings recordings = {0};
    recordings_from_lines(lines, &recordings);
    recordings_format(&recordings, text);
    recordings_free(&recordings);
}

void export_lines(const cJSON *lines, ExportFormat format, Text *text)
{
    static void (*const formatters[])(const cJSON *, Text *) = {
        [EXPORT_CSV] = format_csv, [EXPORT_T4] = format_t4, [EXPORT_RECORDING] = format_recording};
    formatters[format](lines, text);
}
