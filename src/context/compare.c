#include "context/compare.h"

#include "base/file.h"
#include "context/caches.h"
#include "context/devices.h"
#include "layer/spec.h"
#include "select/nearest.h"

#include <string.h>

const char *compare_open_side(Context *context, const char *argument, SelectorSide *side,
                              Error *error)
{
    bool is_cache = (file_exists(argument) || file_has_extension(argument, ".json")) &&
                    !devices_is_profile(argument);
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
