// The part of recording.h that reads and writes files.
#include "tune/recording.h"

#include "base/document.h"
#include "base/file.h"
#include "tune/journal.h"

#include <math.h>
#include <string.h>

#define VERSION_FIELD "recording"
#define LARGEST_FILE (1024 * MEBIBYTE)
#define LARGEST_INTEGER (INT64_C(1) << 53)

static cJSON *recording_to_json(const Recording *recording)
{
    cJSON *object = cJSON_CreateObject();
    json_add_string(object, "device", recording->device);
    json_add_string(object, "layer", recording->layer);
    json_add_string(object, "kernel", recording->kernel);
    cJSON *tunables = cJSON_AddObjectToObject(object, "tunables");
    vector_each (tunable, &recording->tunables) {
        cJSON *values = cJSON_AddArrayToObject(tunables, tunable->name);
        vector_each (value, &tunable->values)
            cJSON_AddItemToArray(values, cJSON_CreateNumber((double)*value));
    }
    if (recording->default_index != NO_DEFAULT)
        json_add_integer(object, "default", recording->default_index);
    cJSON *points = cJSON_AddArrayToObject(object, "points");
    vector_each (point, &recording->points)
        cJSON_AddItemToArray(
            points, cJSON_CreateDoubleArray((double[]){(double)point->index, point->time_us}, 2));
    return object;
}

void recordings_format(const Recordings *recordings, Text *text)
{
    text_printf(text, "{\"" VERSION_FIELD "\":%d,\"spaces\":[", RECORDING_VERSION);
    vector_each (recording, recordings) {
        cJSON *object = recording_to_json(recording);
        char *json = cJSON_PrintUnformatted(object);
        text_printf(text, "%s\n%s", recording == recordings->items ? "" : ",", json);
        free(json);
        cJSON_Delete(object);
    }
    text_append(text, "\n]}\n");
}

// Multiplies `size` by the number of its values.
static bool read_tunable(const Document *document, const cJSON *item, Recording *recording,
                         int64_t *size)
{
    if (!document_expect(document, item, cJSON_Array))
        return false;
    int count = cJSON_GetArraySize(item);
    if (count == 0 || count > UINT16_MAX || *size > LARGEST_INTEGER / count ||
        recording->tunables.count == MAX_TUNABLES)
        return document_fail(document, item, "has no values, or makes the space too large");
    *size *= count;
    vector_push(&recording->tunables, (RecordedTunable){xstrdup(item->string)});
    RecordedTunable *tunable = vector_last(&recording->tunables);
    const cJSON *value;
    cJSON_ArrayForEach (value, item) {
        vector_push(&tunable->values, 0);
        if (!document_integer(document, value, -LARGEST_INTEGER, LARGEST_INTEGER,
                              vector_last(&tunable->values)))
            return false;
    }
    return true;
}

static bool read_point(const Document *document, const cJSON *item, int64_t size,
                       Recording *recording)
{
    const cJSON *time = cJSON_GetArrayItem(item, 1);
    if (!cJSON_IsArray(item) || !cJSON_IsNumber(time) || time->valuedouble < 0 ||
        !isfinite(time->valuedouble))
        return document_fail(document, item, "must be [INDEX, MICROSECONDS]");
    RecordedPoint point = {.time_us = time->valuedouble};
    int64_t least = recording->points.count ? vector_last(&recording->points)->index + 1 : 0;
    if (!document_integer(document, item->child, least, size - 1, &point.index))
        return false;
    vector_push(&recording->points, point);
    return true;
}

static bool read_space(const Document *document, const cJSON *item, Recordings *recordings)
{
    if (!document_expect(document, item, cJSON_Object) ||
        !document_require(document, item, "tunables", cJSON_Object) ||
        !document_require(document, item, "points", cJSON_Array))
        return false;
    vector_push(recordings,
                (Recording){xstrdup(json_string(item, "device")),
                            xstrdup(json_string(item, "layer")),
                            xstrdup(json_string(item, "kernel")), .default_index = NO_DEFAULT});
    Recording *recording = vector_last(recordings);
    int64_t size = 1;
    const cJSON *member;
    cJSON_ArrayForEach (member, json_get(item, "tunables"))
        if (!read_tunable(document, member, recording, &size))
            return false;
    cJSON_ArrayForEach (member, json_get(item, "points"))
        if (!read_point(document, member, size, recording))
            return false;
    if (recording->points.count == 0)
        return document_fail(document, item, "has no points");
    return document_integer(document, json_get(item, "default"), 0, size - 1,
                            &recording->default_index);
}

static bool read_spaces(const char *text, const char *path, Recordings *recordings, Error *error)
{
    Document document;
    if (!document_parse(&document, text, path, error))
        return false;
    bool ok = json_integer(document.root, VERSION_FIELD) == RECORDING_VERSION ||
              document_fail(&document, json_get(document.root, VERSION_FIELD),
                            "this release reads only version %d", RECORDING_VERSION);
    ok = ok && document_require(&document, document.root, "spaces", cJSON_Array);
    const cJSON *item;
    cJSON_ArrayForEach (item, json_get(document.root, "spaces"))
        ok = ok && read_space(&document, item, recordings);
    document_free(&document);
    return ok;
}

static bool read_journal(const char *path, Recordings *recordings, Strings *notes, Error *error)
{
    cJSON *lines = cJSON_CreateArray();
    bool ok = journal_read(path, journal_collect, lines, notes, error);
    if (ok && !lines->child)
        ok = error_set(error, ERROR_INPUT,
                       "%s has no trial to replay; `trials --journal` tells what is in it", path);
    recordings_from_lines(lines, recordings);
    cJSON_Delete(lines);
    return ok;
}

bool recordings_read(const char *path, Recordings *recordings, Strings *notes, Error *error)
{
    Text content = {0};
    bool ok = file_read(path, LARGEST_FILE, &content, error);
    const char *text = text_skip_bom(text_view(&content));
    // A journal can have neither, since the quotes in its strings are escaped.
    if (ok && strstr(text, "\"spaces\"") && strstr(text, "\"" VERSION_FIELD "\""))
        ok = read_spaces(text, path, recordings, error);
    else if (ok)
        ok = read_journal(path, recordings, notes, error);
    text_free(&content);
    return ok;
}
