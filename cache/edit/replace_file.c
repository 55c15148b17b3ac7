#include "cache/edit/replace_file.h"

#include "base/file.h"
#include "base/lock.h"

bool cache_output_open(CacheOutput *output, const char *path, Error *error)
{
    *output = (CacheOutput){path, -1};
    return !path || file_is_stream(path) || (output->lock = cache_lock(path, error)) >= 0;
}

bool cache_output_write(const CacheOutput *output, const Cache *cache, const Cache *known,
                        Error *error)
{
    if (!output->path)
        return true;
    if (!file_is_stream(output->path)) {
        SCOPED_CACHE Cache *old = cache_read_again(output->path, known, error);
        if (!old)
            return error_prefix(error, "%s was not replaced, since it can't be read as a cache",
                                output->path);
    }
    return cache_write(cache, output->path, error);
}

void cache_output_close(CacheOutput *output)
{
    if (output->lock >= 0)
        file_unlock(output->lock, output->path);
    output->lock = -1;
}

bool cache_output_replace(const char *path, const Cache *cache, const Cache *known, Error *error)
{
    CacheOutput output;
    bool ok =
        cache_output_open(&output, path, error) && cache_output_write(&output, cache, known, error);
    cache_output_close(&output);
    return ok;
}
