// The part of recording.h that reads other tuners' results: Kernel Tuner's caches, and T4 files.
#include "tune/journal/recording.h"

#include "base/number.h"

#include <string.h>

// What sets spaces apart. `trials export` puts those that vary into each T4 configuration.
static const char *const contexts[] = {"device", "driver", "layer", "kernel"};

static bool is_cache(const cJSON *root)
{
    return json_get(root, "tune_params_keys") && json_get(root, "cache");
}

bool recording_is_foreign(const cJSON *root)
{
    return is_cache(root) || json_get(root, "results");
}

// Python writes NaN and Infinity, which JSON lacks. They become empty strings of the same length.
static void blank_if_not_finite(char *at)
{
    size_t sign = *at == '-';
    size_t length = text_starts_with(at, "NaN")               ? 3
                    : text_starts_with(at + sign, "Infinity") ? 8 + sign
                                                              : 0;
    if (length)
        memset(memset(at, ' ', length), '"', 2);
}

// Returns where the last whole entry of a cache ends, if the text stops before its closing braces.
static size_t find_cut(char *text)
{
    size_t cut = 0;
    int64_t depth = 0;
    for (char *at = text; *at; at++) {
        blank_if_not_finite(at);
        if (*at == '"') {
            for (at++; *at && *at != '"'; at++)
                at += at[0] == '\\' && at[1];
            if (!*at)
                break;
        } else if (strchr("{}[]", *at)) {
            depth += *at == '{' || *at == '[' ? 1 : -1;
            cut = depth == 2 ? (size_t)(at - text) + 1 : cut;
        }
    }
    return depth > 0 ? cut : 0;
}

bool recording_parse_foreign(Text *text, const char *path, Document *document, Strings *notes,
                             Error *error)
{
    size_t cut = text->length ? find_cut(text->data) : 0;
    size_t lost = cut ? strlen(text->data + cut + strspn(text->data + cut, ",} \t\r\n")) : 0;
    if (cut) {
        text->data[text->length = cut] = '\0';
        text_append(text, "}}");
    }
    Error syntax;
    if (!document_parse(document, text_view(text), path, &syntax) ||
        !(cut ? is_cache : recording_is_foreign)(document->root))
        return false;
    document->error = error;
    if (lost)
        strings_printf(notes, "%s is cut off in an entry: its last %zu byte%s left out", path, lost,
                       lost == 1 ? " is" : "s are");
    return true;
}

// A truth is 1 or 0, and a list is a word.
static void add_value(cJSON *config, const cJSON *value)
{
    if (cJSON_IsBool(value))
        json_add_integer(config, value->string, cJSON_IsTrue(value));
    else if (tunable_value_is_valid(value))
        cJSON_AddItemToObject(config, value->string, cJSON_Duplicate(value, false));
    else
        json_add_owned(config, value->string, cJSON_PrintUnformatted(value));
}

// Anything else is a failure, which Kernel Tuner writes as a word or as 1e20.
static double time_us_of(const cJSON *time, double microseconds_each)
{
    double value = cJSON_IsNumber(time) ? time->valuedouble : 0;
    if (cJSON_IsString(time) && !number_parse_real(time->valuestring, &value, IGNORE_ERROR))
        return 0;
    return value > 0 && value < 1e19 ? value * microseconds_each : 0;
}

// `line` has the space's names and the `config`, as a journal's line would.
static bool add_trial(const Document *document, const cJSON *item, cJSON *line, double time_us,
                      Recorder *recorder)
{
    const cJSON *config = json_get(line, "config");
    if (cJSON_GetArraySize(config) > MOST_TUNABLES)
        return document_fail(document, item, "is past the limit of %d tunables", MOST_TUNABLES);
    json_each (value, config)
        if (json_get(config, value->string) != value)
            return document_fail(document, item, "has the tunable '%s' twice", value->string);
    recorder_add(recorder, line, time_us);
    return true;
}

static bool read_cache_entry(const Document *document, const cJSON *entry, Recorder *recorder)
{
    const cJSON *root = document->root, *size = json_get(root, "problem_size"),
                *time = json_get(entry, "time");
    if (!document_expect(document, entry, cJSON_Object))
        return false;
    const char *fault = json_get(entry, "__error__") ? "__error__" : "time";
    if (!json_get(entry, fault))
        return document_fail(document, entry, "has no 'time', which is all that can be replayed");
    // It was ruled out without a trial.
    if (text_equal(json_string(entry, fault), "InvalidConfig") &&
        json_number(entry, "compile_time") == 0)
        return true;
    SCOPED_JSON cJSON *line = cJSON_CreateObject();
    json_add_string(line, "device", json_string(root, "device_name"));
    json_add_string(line, "kernel", json_string(root, "kernel_name"));
    json_add_owned(line, "layer",
                   cJSON_IsString(size) ? xstrdup(size->valuestring)
                   : size               ? cJSON_PrintUnformatted(size)
                                        : NULL);
    cJSON *config = cJSON_AddObjectToObject(line, "config");
    json_each (name, json_get(root, "tune_params_keys")) {
        if (!document_expect(document, name, cJSON_String))
            return false;
        if (!json_get(entry, name->valuestring))
            return document_fail(document, entry, "has no value for '%s'", name->valuestring);
        add_value(config, json_get(entry, name->valuestring));
    }
    return add_trial(document, entry, line,
                     json_get(entry, "__error__") ? 0 : time_us_of(time, 1e3), recorder);
}

// Published files also have "miliseconds". 0 for an unknown unit.
static double microseconds_in(const char *unit)
{
    static const struct {
        const char *symbol, *start;
        double microseconds;
    } units[] = {{"ms", "mil", 1e3},
                 {"", "mil", 1e3},
                 {"us", "micro", 1},
                 {"ns", "nano", 1e-3},
                 {"s", "sec", 1e6}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i].symbol) == 0 ||
            strncasecmp(unit, units[i].start, strlen(units[i].start)) == 0)
            return units[i].microseconds;
    return 0;
}

// The measurement named `time`, or else the mean of the runtimes.
static bool read_t4_time(const Document *document, const cJSON *result, double *time_us)
{
    const char *unit = json_string(json_get(document->root, "metadata"), "timeunit");
    const cJSON *runtimes = json_get(json_get(result, "times"), "runtimes"), *time = NULL;
    json_each (measurement, json_get(result, "measurements"))
        if (text_equal(json_string(measurement, "name"), "time")) {
            time = json_get(measurement, "value");
            unit = *json_string(measurement, "unit") ? json_string(measurement, "unit") : unit;
        }
    double each = microseconds_in(unit);
    int count = cJSON_GetArraySize(runtimes);
    if (each == 0)
        return document_fail(document, result, "has its time in the unknown unit '%s'", unit);
    if (!time && !count)
        return document_fail(document, result, "has no measurement named 'time', and no runtimes");
    *time_us = time_us_of(time, each);
    json_each (runtime, time ? NULL : runtimes)
        *time_us += time_us_of(runtime, each) / count;
    return true;
}

static bool read_t4_result(const Document *document, const cJSON *result, Recorder *recorder)
{
    if (!document_expect(document, result, cJSON_Object) ||
        !document_require(document, result, "configuration", cJSON_Object) ||
        !document_require(document, result, "invalidity", cJSON_String))
        return false;
    const cJSON *times = json_get(result, "times"), *correctness = json_get(result, "correctness");
    const char *invalidity = json_string(result, "invalidity");
    bool ours = json_get(times, "compilation") && json_get(times, "compilation_time");
    if (!ours && text_equal(invalidity, "constraints") && json_number(times, "compilation") == 0 &&
        json_number(times, "compilation_time") == 0)
        return true;
    bool wrong = cJSON_IsFalse(correctness) ||
                 (cJSON_IsNumber(correctness) && correctness->valuedouble == 0);
    double time_us = 0;
    if (text_equal(invalidity, "correct") && !wrong && !read_t4_time(document, result, &time_us))
        return false;
    SCOPED_JSON cJSON *line = cJSON_CreateObject();
    cJSON *config = cJSON_AddObjectToObject(line, "config");
    json_each (value, json_get(result, "configuration"))
        add_value(config, value);
    for (size_t i = 0; i < COUNT_OF(contexts); i++) {
        const char *shared = json_string(json_get(document->root, "metadata"), contexts[i]);
        if (ours && !*shared && cJSON_IsString(json_get(config, contexts[i])))
            cJSON_AddItemToObject(line, contexts[i],
                                  cJSON_DetachItemFromObjectCaseSensitive(config, contexts[i]));
        else
            json_add_string(line, contexts[i],
                            *shared || !text_equal(contexts[i], "kernel")
                                ? shared
                                : basename(document->origin));
    }
    return add_trial(document, result, line, time_us, recorder);
}

bool recordings_import(const Document *document, Recordings *recordings)
{
    const cJSON *root = document->root;
    bool cache = is_cache(root);
    const char *list = cache ? "cache" : "results";
    bool ok = document_require(document, root, list, cache ? cJSON_Object : cJSON_Array) &&
              document_expect(document, json_get(root, "tune_params_keys"), cJSON_Array);
    Recorder recorder = {0};
    json_each (item, json_get(root, list))
        ok = ok && (cache ? read_cache_entry : read_t4_result)(document, item, &recorder);
    ok = ok && (recorder.spaces.count ||
                document_fail(document, json_get(root, list), "has no trial to replay"));
    return recorder_finish(&recorder, ok, document->origin, recordings, document->error);
}
