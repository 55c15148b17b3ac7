#include "tune/journal/timings.h"

#include "base/file.h"
#include "base/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

// A larger file takes the place of the older one, so that the two never hold much more than twice.
#define LARGEST_FILE (8 * MEBIBYTE)

static const char *const timed_by[] = {"trial", "comparison", "bench", "race", "cache", "run"};
const Names timed_by_names = NAMES("measurement", timed_by);

// Machines that share a data folder may give a device of one name different numbers of cores.
void timings_add_paths(const Device *device, Strings *paths)
{
    uint64_t hash = hash_string(hash_string(HASH_START, device->name), device->driver);
    SCOPED char *name = xasprintf("timings/%016" PRIx64 "-%" PRId64, hash, device->compute_units);
    SCOPED char *path = file_data_path(name);
    strings_printf(paths, "%s.older.journal", path);
    strings_printf(paths, "%s.journal", path);
}

void timings_add_line(cJSON *lines, cJSON *line, TimedBy by)
{
    static const char *const unused[] = {"samples_us", "log", "build_seconds", "verify_seconds",
                                         "timing_seconds"};
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        cJSON_DeleteItemFromObject(line, unused[i]);
    json_add_string(line, "by", timed_by[by]);
    cJSON_AddItemToArray(lines, line);
}

bool timings_append(const Device *device, const cJSON *lines, Error *error)
{
    SCOPED Text text = {0};
    json_each (line, lines) {
        SCOPED char *json = cJSON_PrintUnformatted(line);
        // A line end first, in case a full disk has cut the last line short.
        text_printf(&text, "%s%s\n", text.length ? "" : "\n", json);
    }
    if (!text.length)
        return true;
    SCOPED_STRINGS Strings paths = {0};
    timings_add_paths(device, &paths);
    const char *path = paths.items[1];
    SCOPED char *folder = file_folder_of(path);
    if (!file_make_folders(folder, error))
        return false;
    struct stat file;
    if (stat(path, &file) == 0 && file.st_size > (off_t)LARGEST_FILE)
        rename(path, paths.items[0]);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
    bool ok =
        (descriptor >= 0 && write(descriptor, text.data, text.length) == (ssize_t)text.length) ||
        error_errno(error, "can't write %s", path);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}
