#include "command/cache/output.h"

#include "base/file.h"
#include "base/lock.h"

bool cache_output_open(CacheOutput *output, const Invocation *invocation, Error *error)
{
    *output = (CacheOutput){.lock = -1};
    if (invocation_has(invocation, "dry-run"))
        return true;
    const char *path = output->path = invocation_value(invocation, "output");
    if (!path)
        return error_set(error, ERROR_USAGE, "%s needs -o OUT, the file to write",
                         invocation->command->name);
    if (file_is_stream(path))
        return true;
    output->lock = cache_lock(path, error);
    return output->lock >= 0;
}

bool cache_output_write(const CacheOutput *output, const Cache *cache, const Cache *known,
                        Error *error)
{
    if (!output->path)
        return true;
    if (!file_is_stream(output->path)) {
        Cache *old = cache_read_again(output->path, known, error);
        if (!old)
            return error_prefix(error, "%s was not replaced, since it can't be read as a cache",
                                output->path);
        cache_release(old);
    }
    return cache_write(cache, output->path, error);
}

void cache_output_close(CacheOutput *output)
{
    if (output->lock >= 0)
        file_unlock(output->lock, output->path);
    output->lock = -1;
}

bool cache_output_replace(const Invocation *invocation, const Cache *cache, const Cache *known,
                          Error *error)
{
    CacheOutput output;
    bool ok = cache_output_open(&output, invocation, error) &&
              cache_output_write(&output, cache, known, error);
    cache_output_close(&output);
    return ok;
}
