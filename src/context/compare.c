#include "context/compare.h"

#include "base/file.h"
#include "context/cache/caches.h"
#include "context/device/devices.h"
#include "layer/spec.h"
#include "select/nearest.h"

#include <string.h>
#include <sys/stat.h>

static bool names_cache(const char *argument)
{
    return (file_exists(argument) || file_has_extension(argument, ".json")) &&
           !devices_is_profile(argument);
}

const char *compare_open_side(Context *context, const char *argument, SelectorSide *side,
                              Error *error)
{
    bool is_cache = names_cache(argument);
    const Device *device = context_find_device(context, is_cache ? NULL : argument, error);
    const Catalog *catalog = device ? context_catalog(context, error) : NULL;
    if (!catalog)
        return NULL;
    SCOPED_CACHE Cache *cache = NULL;
    if (is_cache || context->mode != TUNING_DISABLED) {
        SCOPED char *path = is_cache ? xstrdup(argument) : open_caches_path(context, device);
        cache = cache_read(path, !is_cache, error);
        if (!cache)
            return NULL;
    }
    Neighbours *neighbours = NULL;
    Selector selector = context_selector_for(context, catalog, device, cache, &neighbours);
    side->snapshot = snapshot_new(&selector);
    if (context->model)
        side->choices = model_choices_new(context->model, &context->layers, &selector);
    neighbours_free(neighbours);
    return is_cache ? argument : device->name;
}

static OvCompilation *new_compilation(Context *context, const Device *device,
                                      const char *cache_path, char **title, Error *error)
{
    SCOPED_CACHE Cache *cache = cache_path ? cache_read(cache_path, false, error) : NULL;
    OvCompilation *compilation =
        cache || !cache_path ? context_new_compilation(context, device, error) : NULL;
    if (!compilation)
        return NULL;
    OvRequest *request = &compilation->request;
    if (cache) {
        cache_release((Cache *)request->cache);
        request->cache = cache_retain(cache);
    }
    SCOPED char *path = cache ? xstrdup(cache_path)
                        : context->mode == TUNING_DISABLED
                            ? xstrdup("no cache")
                            : open_caches_path(context, request->device);
    *title =
        xasprintf("OpenVINO %s on %s%s, with %s", request->installation->version,
                  request->device->name, request->device->index < 0 ? " (simulated)" : "", path);
    return compilation;
}

OvCompilation *compare_open_compilation(Context *context, const char *argument, char **title,
                                        Error *error)
{
    struct stat status;
    if (stat(argument, &status) == 0 && S_ISDIR(status.st_mode)) {
        // Unless a cache is named, that makes the current one this installation's own too.
        OvInstallation *usual = context->openvino.installation;
        OvInstallation *other = context->openvino.installation = openvino_find(argument, error);
        OvCompilation *compilation =
            other ? new_compilation(context, NULL, NULL, title, error) : NULL;
        context->openvino.installation = usual;
        openvino_installation_free(other);
        return compilation;
    }
    if (names_cache(argument))
        return new_compilation(context, NULL, argument, title, error);
    const Device *device = context_find_device(context, argument, error);
    return device ? new_compilation(context, device, NULL, title, error) : NULL;
}

bool compare_same_choice(const Choice *a, const Choice *b)
{
    if (!a->kernel || !b->kernel)
        return a->kernel == b->kernel;
    return a->kernel == b->kernel && spec_equal(&a->layer, &b->layer) &&
           memcmp(&a->config, &b->config, sizeof a->config) == 0 &&
           (a->kernel->source || a->index == b->index);
}

char *compare_why_not(const Selection *selection, const Kernel *kernel)
{
    vector_each (verdict, &selection->verdicts)
        if (verdict->kernel == kernel && !verdict->usable)
            return reasons_join(&verdict->reasons);
    return NULL;
}
