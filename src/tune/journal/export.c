// A journal's trials in the formats that other tools read.
#include "tune/journal/query.h"

#include "tune/journal/recording.h"

#include <string.h>

static const char *const formats[] = {"csv", "t4", "recording"};
const Names export_format_names = NAMES("format", formats);

static const char *const csv_fields[] = {
    "at",     "device",  "driver",    "layer",  "kernel",        "fingerprint",    "index",
    "status", "time_us", "spread_us", "reason", "build_seconds", "verify_seconds", "timing_seconds",
};
// What sets trials apart besides their tunables.
static const char *const contexts[] = {"device", "driver", "layer", "kernel"};

// A file's head depends on all its trials, so the journal is read twice rather than kept.
typedef struct TrialExport {
    Text *text;
    void (*append_trial)(const struct TrialExport *export, const cJSON *line);
    int64_t counted, written;
    cJSON *first;
    Strings tunables;
    bool varied[COUNT_OF(contexts)];
} TrialExport;

static void count_line(const cJSON *line, void *context)
{
    TrialExport *export = context;
    if (export->counted++ == 0)
        export->first = cJSON_Duplicate(line, true);
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        export->varied[i] |=
            strcmp(json_string(line, contexts[i]), json_string(export->first, contexts[i])) != 0;
    json_each (member, json_get(line, "config"))
        if (!strings_contain(&export->tunables, member->string))
            strings_add(&export->tunables, member->string);
}

// Trials that a running tuner has added since the count are left out.
static void write_line(const cJSON *line, void *context)
{
    TrialExport *export = context;
    if (export->written < export->counted) {
        export->append_trial(export, line);
        export->written++;
    }
}

static void append_json(cJSON *item, Text *text)
{
    SCOPED char *json = cJSON_PrintUnformatted(item);
    text_append(text, json);
    cJSON_Delete(item);
}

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
        bool stamp = strcmp(item->string, "at") == 0 && *string != '-' &&
                     !string[strspn(string, "0123456789-:TZ")];
        append_csv_text(string, !stamp, text);
    }
}

static void append_csv_head(const TrialExport *export)
{
    for (size_t i = 0; i < COUNT_OF(csv_fields); i++)
        text_printf(export->text, "%s%s", i ? "," : "", csv_fields[i]);
    vector_each (tunable, &export->tunables) {
        SCOPED char *title = xasprintf("config.%s", *tunable);
        text_append(export->text, ",");
        append_csv_text(title, true, export->text);
    }
    text_append(export->text, "\r\n");
}

static void append_csv_row(const TrialExport *export, const cJSON *line)
{
    for (size_t i = 0; i < COUNT_OF(csv_fields); i++) {
        text_append(export->text, i ? "," : "");
        append_csv_cell(json_get(line, csv_fields[i]), export->text);
    }
    vector_each (tunable, &export->tunables) {
        text_append(export->text, ",");
        append_csv_cell(json_get(json_get(line, "config"), *tunable), export->text);
    }
    text_append(export->text, "\r\n");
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
    json_each (sample, json_get(line, "samples_us"))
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
        [TRIAL_REFUSED] = "constraints",
    };
    TrialStatus status = journal_line_status(line);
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

// A T4 file describes one space. What the trials share goes into its metadata, and what varies
// becomes part of each configuration.
static void append_t4_head(const TrialExport *export)
{
    cJSON *metadata = cJSON_CreateObject();
    json_add_string(metadata, "timeunit", "milliseconds");
    for (size_t i = 0; i < COUNT_OF(contexts) && export->first; i++)
        if (!export->varied[i])
            json_add_string(metadata, contexts[i], json_string(export->first, contexts[i]));
    text_append(export->text, "{\"schema_version\":\"1.0.0\",\"metadata\":");
    append_json(metadata, export->text);
    text_append(export->text, ",\"results\":[");
}

static void append_t4_result(const TrialExport *export, const cJSON *line)
{
    cJSON *configuration = cJSON_Duplicate(json_get(line, "config"), true);
    for (size_t i = 0; i < COUNT_OF(contexts); i++)
        if (export->varied[i] && !json_get(configuration, contexts[i]))
            json_add_string(configuration, contexts[i], json_string(line, contexts[i]));
    cJSON *result = cJSON_CreateObject();
    json_add_string(result, "timestamp", json_string(line, "at"));
    cJSON_AddItemToObject(result, "configuration", configuration);
    add_t4_times(line, result);
    add_t4_outcome(line, result);
    text_append(export->text, export->written ? ",\n" : "\n");
    append_json(result, export->text);
}

bool export_trials(TrialQuery *query, ExportFormat format, const Task *task, Text *text,
                   Error *error)
{
    if (format == EXPORT_RECORDING) {
        SCOPED_WITH(recordings_free) Recordings recordings = {0};
        if (!recordings_from_journal(query, task, &recordings, error))
            return false;
        recordings_format(&recordings, text);
        return true;
    }
    bool csv = format == EXPORT_CSV;
    TrialExport export = {text, csv ? append_csv_row : append_t4_result};
    bool ok = query_visit(query, task, count_line, &export, error);
    if (ok) {
        (csv ? append_csv_head : append_t4_head)(&export);
        ok = query_visit(query, task, write_line, &export, error);
        text_append(text, csv ? "" : "\n]}\n");
        query->matched = export.written;
    }
    cJSON_Delete(export.first);
    strings_free(&export.tunables);
    return ok;
}
