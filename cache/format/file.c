// Reading, locking and writing a cache's file.
#include "cache/cache.h"

#include "base/file.h"
#include "base/lock.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_text(const char *path, bool may_be_missing, Text *text, Error *error)
{
    struct stat status;
    bool missing = may_be_missing && stat(path, &status) != 0 && errno == ENOENT;
    return missing || file_read(path, MOST_CACHE_BYTES, text, error);
}

Cache *cache_read(const char *path, bool may_be_missing, Error *error)
{
    SCOPED Text text = {0};
    return read_text(path, may_be_missing, &text, error) ? cache_parse(&text, path, error) : NULL;
}

Cache *cache_read_again(const char *path, const Cache *known, Error *error)
{
    SCOPED Text text = {0};
    if (!read_text(path, true, &text, error))
        return NULL;
    return cache_has_text(known, &text) ? cache_retain(known) : cache_parse(&text, path, error);
}

// file_write_atomic names them NAME.PROCESS-SERIAL.tmp.
static bool is_temporary_of(const char *name, const char *candidate)
{
    int end = 0;
    if (text_starts_with(candidate, name))
        sscanf(candidate + strlen(name), ".%*[0-9]-%*[0-9].tmp%n", &end);
    return end && !candidate[strlen(name) + (size_t)end];
}

static void remove_temporaries(const char *path)
{
    SCOPED char *target = file_follow_links(path), *folder = file_folder_of(target);
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *item; (item = readdir(listing));)
        if (is_temporary_of(basename(target), item->d_name))
            unlinkat(dirfd(listing), item->d_name, 0);
    closedir(listing);
}

int cache_lock(const char *path, Error *error)
{
    if (file_is_stream(path)) {
        error_set(error, ERROR_IO, "can't keep a cache in %s: it isn't a regular file", path);
        return -1;
    }
    int lock = file_lock(path, error);
    if (lock >= 0)
        remove_temporaries(path);
    return lock;
}

bool cache_write(const Cache *cache, const char *path, Error *error)
{
    const Text *text = cache_text(cache);
    if (text->length > MOST_CACHE_BYTES)
        return error_set(error, ERROR_INPUT, "%s would be larger than the limit of %zu MiB", path,
                         MOST_CACHE_BYTES / MEBIBYTE);
    return file_write_atomic(path, text->data, text->length, error);
}
