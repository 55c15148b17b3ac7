// The selector for the current device, catalog, cache and mode.
#include "context/context.h"

#include "cache/format/lookup.h"
#include "context/cache/caches.h"
#include "context/device/intel_device.h"
#include "select/nearest.h"

static const char *const modes[] = {"default", "disabled", "use-cache", "tune-and-cache"};
const Names tuning_mode_names = NAMES("mode", modes);

Selector context_selector_for(Context *context, const Catalog *catalog, const Device *device,
                              const Cache *cache, Neighbours **neighbours)
{
    // OpenVINO's GPU plugin never runs on a CPU, where every entry would fail for want of
    // sub-groups.
    if (catalog->id == CATALOG_CLDNN && device->type == DEVICE_CPU && !device->profile_path &&
        cache && cache_count(cache) && cache_format(cache) != FORMAT_FLAT)
        device = context_intel_device(context, NULL, strtoll(FALLBACK_SECTION, NULL, 10));
    Selector selector = {catalog, device, &context->forced, &context->denied, cache};
    TuningMode mode = context->mode;
    bool ours = catalog->id == CATALOG_BUILTIN;
    if (ours && !context->offline_disabled && (mode == TUNING_DEFAULT || mode == TUNING_DISABLED))
        selector.offline = open_caches_offline(context, device);
    if (ours && mode == TUNING_DEFAULT)
        selector.neighbours = *neighbours = neighbours_update(*neighbours, cache, device);
    return selector;
}

bool context_selector(Context *context, Selector *selector, Error *error)
{
    const Catalog *catalog = context_catalog(context, error);
    const Device *device = catalog ? context_device(context, error) : NULL;
    const Cache *cache = NULL;
    if (!device ||
        (context->mode != TUNING_DISABLED && !(cache = open_caches_current(context, error))))
        return false;
    *selector = context_selector_for(context, catalog, device, cache, &context->neighbours);
    return true;
}
