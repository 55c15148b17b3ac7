#include "context/tuning/plugin_tuning.h"

#include "context/cache/caches.h"

bool plugin_tuning_prepare(PluginTuning *tuning, Context *context, const OvCompilation *compilation,
                           const char *journal, bool dry_run, Error *error)
{
    tuning->model = compilation->request;
    const Device *device = tuning->model.device;
    if (!dry_run && device->profile_path)
        return error_set(error, ERROR_DEVICE,
                         "%s is simulated: it shows the plugin's choices, but has no times to tune "
                         "by. Tune on the GPU itself",
                         device->profile_path);
    if (!dry_run && !context->caches->named)
        return error_set(error, ERROR_USAGE,
                         "the plugin's own cache is never written: name a file for the winners "
                         "with --cache FILE or `cache open FILE`. A new one starts as a copy");
    SCOPED char *path = open_caches_path(context, device);
    const Draft *draft = open_caches_find(context, path);
    if (draft && draft_has_edits(draft))
        tuning->cache = cache_retain(draft_cache(draft));
    return tune_request_add_device(&tuning->request, device, xstrdup(path), journal, error) &&
           (dry_run || open_caches_check_writable(path, error));
}
