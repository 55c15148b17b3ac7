// The caches that are built into the program.
#include "base/embedded.h"
#include "context/cache/caches.h"

#include <string.h>

static const Cache *offline_cache(OpenCaches *caches, const EmbeddedFile *file)
{
    vector_each (offline, &caches->offline)
        if (offline->text == file->text)
            return offline->cache;
    Cache *cache = cache_from_string(file->text, file->path, IGNORE_ERROR);
    vector_push(&caches->offline, (OfflineCache){file->text, cache});
    return cache;
}

const Cache *open_caches_offline(Context *context, const Device *device)
{
    // A record has the name as a JSON string, which can be found without parsing the file.
    SCOPED char *quoted = json_finish(cJSON_CreateString(device->name));
    const Cache *cache = NULL;
    for (const EmbeddedFile *file = embedded_files; file->path && !cache; file++)
        if (text_starts_with(file->path, "cache/offline/") && text_ends_with(file->path, ".json") &&
            strstr(file->text, quoted))
            cache = offline_cache(context->caches, file);
    return cache;
}
