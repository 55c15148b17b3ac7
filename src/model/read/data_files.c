#include "model/read/data_files.h"

#include "base/file.h"
#include "model/read/formats.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Parts that overlap could make a small file fill the memory.
enum { MOST_READINGS = 4 };

static bool climbs_out(const char *location)
{
    SCOPED char *slashed = xasprintf("/%s/", location);
    return location[0] == '/' || strstr(slashed, "/../");
}

// Whether `path` lies under the folder of `model`, with every symbolic link followed.
static bool lies_beside(const char *path, const char *model)
{
    SCOPED char *folder = file_folder_of(model), *real_folder = realpath(folder, NULL);
    SCOPED char *prefix = xasprintf("%s/", real_folder && real_folder[1] ? real_folder : "");
    return real_folder && text_starts_with(path, prefix);
}

char *data_files_locate(const DataFiles *files, const char *location, Error *error)
{
    const char *model = files->model;
    SCOPED char *folder = file_folder_of(model), *joined = xasprintf("%s/%s", folder, location);
    char *path = climbs_out(location) ? NULL : realpath(joined, NULL);
    // Download caches link both the model and its data into one store.
    SCOPED char *real_model = path ? realpath(model, NULL) : NULL;
    if (!path && !climbs_out(location)) {
        error_errno(error, "its external data file %s is missing", joined);
    } else if (!real_model || !(lies_beside(path, model) || lies_beside(path, real_model))) {
        error_set(error, ERROR_INPUT, "its external data '%s' lies outside the model's folder",
                  location);
        free(path);
        path = NULL;
    }
    return path;
}

static bool check_part(DataFiles *files, const DataPart *part, FILE *file, Error *error)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(error, ERROR_INPUT, "%s is not a plain file", part->path);
    char start[64];
    if (!read_check_fetched(part->path, &(Text){start, fread(start, 1, sizeof start, file)}, error))
        return false;
    if (part->offset + part->length > status.st_size) {
        return error_set(error, ERROR_INPUT,
                         "its data ends at byte %" PRId64 ", but %s has only %" PRId64
                         ": it is truncated or another model's",
                         part->offset + part->length, part->path, (int64_t)status.st_size);
    }
    size_t taken = 0;
    map_get(&files->bytes_taken, part->path, &taken);
    taken += (size_t)part->length;
    map_set(&files->bytes_taken, part->path, taken);
    return taken / MOST_READINGS <= (size_t)status.st_size ||
           error_set(error, ERROR_INPUT, "the constants overlap, and take %s more than %d times",
                     part->path, MOST_READINGS);
}

static bool read_part(const DataPart *part, FILE *file, Pool *pool, Array *array, Error *error)
{
    // The limit is checked before the bytes are read.
    Pool trial = *pool;
    if (!pool_spend(&trial, array_bytes(array), error))
        return false;
    size_t length = (size_t)part->length;
    SCOPED char *bytes = xmalloc(length + 1);
    if (fseeko(file, part->offset, SEEK_SET) != 0 || fread(bytes, 1, length, file) != length)
        return error_errno(error, "can't read %s", part->path);
    return array_decode(pool, array, part->element, bytes, length, error);
}

static bool decode_new(DataFiles *files, const DataPart *part, Array *array, Error *error)
{
    // Opening a pipe would wait for a writer.
    int descriptor = open(part->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file)
        return error_errno(error, "can't read %s", part->path);
    file_log_read(part->path);
    bool ok =
        check_part(files, part, file, error) && read_part(part, file, files->pool, array, error);
    fclose(file);
    return ok;
}

bool data_files_decode(DataFiles *files, const DataPart *part, Array *array, Error *error)
{
    array->integer = element_is_integer(part->element);
    if (!array_check_length(array, part->element, (size_t)part->length, error))
        return false;
    SCOPED char *key = xasprintf("%" PRId64 " %" PRId64 " %d %s", part->offset, part->length,
                                 (int)part->element, part->path);
    size_t position;
    bool ok = map_get(&files->parts, key, &position);
    if (ok) {
        array->data = files->decoded.items[position];
    } else if ((ok = decode_new(files, part, array, error))) {
        map_set(&files->parts, key, files->decoded.count);
        vector_push(&files->decoded, array->data);
    }
    return ok;
}

void data_files_free(DataFiles *files)
{
    map_free(&files->parts);
    map_free(&files->bytes_taken);
    vector_free(&files->decoded);
}
