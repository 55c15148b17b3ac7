// The part of recording.h that reads and writes files.
#include "tune/journal/recording.h"

#include "base/file.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#define VERSION_FIELD "recording"
#define NO_KNOWN_FORMAT "neither a journal nor a recording, a Kernel Tuner cache or a T4 file"
#define LARGEST_FILE (1024 * MEBIBYTE)

// A list, since the indices depend on its order, and tools sort the members of an object.
static void add_tunables(cJSON *object, const TunableList *tunables)
{
    cJSON *list = cJSON_AddArrayToObject(object, "tunables");
    SCOPED_JSON cJSON *by_name = tunable_list_to_json(tunables);
    json_each (values, by_name) {
        cJSON *tunable = cJSON_CreateObject();
        json_add_string(tunable, "name", values->string);
        cJSON_AddItemToObject(tunable, "values", cJSON_Duplicate(values, true));
        cJSON_AddItemToArray(list, tunable);
    }
}

static cJSON *recording_to_json(const Recording *recording)
{
    cJSON *object = cJSON_CreateObject();
    json_add_string(object, "device", recording->device);
    json_add_string(object, "layer", recording->key);
    json_add_string(object, "kernel", recording->kernel);
    add_tunables(object, &recording->tunables);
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
        SCOPED_JSON cJSON *object = recording_to_json(recording);
        SCOPED char *json = cJSON_PrintUnformatted(object);
        text_printf(text, "%s\n%s", recording == recordings->items ? "" : ",", json);
    }
    text_append(text, "\n]}\n");
}

// Multiplies `size` by the number of its values.
static bool read_values(const Document *document, const char *name, const cJSON *item,
                        Recording *recording, int64_t *size)
{
    if (!document_expect(document, item, cJSON_Array))
        return false;
    if (!item->child)
        return document_fail(document, item, "has no values");
    if (recording->tunables.count == MOST_TUNABLES)
        return document_fail(document, item, "is past the limit of %d tunables", MOST_TUNABLES);
    if (!recording_grow_size(size, (size_t)cJSON_GetArraySize(item)))
        return document_fail(document, item, "makes " RECORDING_TOO_LARGE);
    vector_push(&recording->tunables, (TunableValues){xstrdup(name)});
    TunableValues *tunable = vector_last(&recording->tunables);
    json_each (value, item) {
        if (!tunable_value_is_valid(value))
            return document_fail(document, value, "must be a number or a word");
        tunable_add_value(tunable, tunable_value_from_json(value));
    }
    return true;
}

// In version 1, it is a member of an object.
static bool read_tunable(const Document *document, const cJSON *item, Recording *recording,
                         int64_t *size)
{
    if (item->string)
        return read_values(document, item->string, item, recording, size);
    return document_expect(document, item, cJSON_Object) &&
           document_require(document, item, "name", cJSON_String) &&
           document_require(document, item, "values", cJSON_Array) &&
           read_values(document, json_string(item, "name"), json_get(item, "values"), recording,
                       size);
}

static bool is_sorted(const cJSON *object)
{
    json_each (member, object)
        if (member->next && strcmp(member->string, member->next->string) > 0)
            return false;
    return true;
}

// Version 1 was written with `points` last, so a space whose members are sorted has been through a
// tool. That matters once two tunables have a choice of values.
static bool has_lost_order(const cJSON *space)
{
    const cJSON *tunables = json_get(space, "tunables");
    int with_choice = 0;
    json_each (values, tunables)
        with_choice += cJSON_GetArraySize(values) > 1;
    return with_choice > 1 && is_sorted(space) && is_sorted(tunables);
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
    bool by_name = json_integer(document->root, VERSION_FIELD) == 1;
    if (!document_expect(document, item, cJSON_Object) ||
        !document_require(document, item, "tunables", by_name ? cJSON_Object : cJSON_Array) ||
        !document_require(document, item, "points", cJSON_Array))
        return false;
    if (by_name && has_lost_order(item))
        return document_fail(document, item,
                             "has had its members sorted, which loses the order of the tunables "
                             "that version 1 depends on; use the original, or export it again");
    vector_push(recordings, recording_new(item));
    Recording *recording = vector_last(recordings);
    int64_t size = 1;
    json_each (member, json_get(item, "tunables"))
        if (!read_tunable(document, member, recording, &size))
            return false;
    json_each (member, json_get(item, "points"))
        if (!read_point(document, member, size, recording))
            return false;
    if (recording->points.count == 0)
        return document_fail(document, item, "has no points");
    return document_integer(document, json_get(item, "default"), 0, size - 1,
                            &recording->default_index);
}

static bool read_spaces(const Document *document, Recordings *recordings)
{
    const cJSON *version = json_get(document->root, VERSION_FIELD);
    if (!version)
        return error_set(document->error, ERROR_INPUT, "%s is " NO_KNOWN_FORMAT, document->origin);
    int64_t number = json_integer(document->root, VERSION_FIELD);
    if (number < 1 || number > RECORDING_VERSION)
        return document_fail(document, version,
                             "must be the number 1 or %d: this release reads no other version",
                             RECORDING_VERSION);
    bool ok = document_require(document, document->root, "spaces", cJSON_Array);
    json_each (item, json_get(document->root, "spaces"))
        ok = ok && read_space(document, item, recordings);
    return ok;
}

// T4 files are published so.
static bool read_gzip(const char *path, Text *text, Error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return error_errno(error, "can't read %s", path);
    char block[1 << 16];
    for (int length;
         text->length <= LARGEST_FILE && (length = gzread(file, block, sizeof block)) > 0;)
        text_append_bytes(text, block, (size_t)length);
    int status;
    const char *message = gzerror(file, &status);
    if (status != Z_OK)
        error_set(error, ERROR_INPUT, "can't decompress %s", message);
    gzclose(file);
    return status == Z_OK &&
           (text->length <= LARGEST_FILE ||
            error_set(error, ERROR_INPUT, "%s comes to more than the limit of 1 GiB", path));
}

static bool read_text(const char *path, Text *text, Error *error)
{
    if (file_has_extension(path, ".gz"))
        return read_gzip(path, text, error);
    if (file_has_extension(path, ".xz"))
        return error_set(error, ERROR_INPUT, "%s is compressed with xz: run unxz on it first",
                         path);
    SCOPED char *content = file_read_text(path, LARGEST_FILE, error);
    text_append(text, content ? content : "");
    return content != NULL;
}

static bool read_recording(const char *path, Recordings *recordings, Strings *notes, Error *error)
{
    SCOPED_WITH(document_free) Document document = {0};
    SCOPED Text text = {0};
    if (!read_text(path, &text, error))
        return false;
    if (!document_parse(&document, text_view(&text), path, error) &&
        !recording_parse_foreign(&text, path, &document, notes, error))
        return error_prefix(error, NO_KNOWN_FORMAT);
    return !json_get(document.root, VERSION_FIELD) && recording_is_foreign(document.root)
               ? recordings_import(&document, recordings)
               : read_spaces(&document, recordings);
}

bool recordings_read(const char *path, const Task *task, Recordings *recordings, Strings *notes,
                     Error *error)
{
    SCOPED_WITH(query_free) TrialQuery query = {xstrdup(path)};
    bool ok = recordings_from_journal(&query, task, recordings, error);
    if (!ok && error->code == ERROR_INPUT && query.matched == 0)
        ok = read_recording(path, recordings, notes, error);
    else if (ok && query.matched == 0)
        ok = error_set(error, ERROR_INPUT,
                       "%s has no trial to replay; `trials --journal` tells what is in it", path);
    vector_each (note, &query.notes)
        strings_add(notes, *note);
    return ok;
}
