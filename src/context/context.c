#include "context/context.h"

#include "base/file.h"
#include "context/caches.h"
#include "context/times.h"
#include "model/plan/choices.h"
#include "select/nearest.h"

static const char *const modes[] = {"default", "disabled", "use-cache", "tune-and-cache"};
const Names tuning_mode_names = NAMES("mode", modes);

Context *context_new(void)
{
    Context *context = xcalloc(1, sizeof *context);
    context->caches = open_caches_new();
    return context;
}

static void retire_catalogs(Context *context)
{
    for (CatalogId id = 0; id < CATALOG_COUNT; id++) {
        vector_push(&context->retired_catalogs, context->catalogs[id]);
        context->catalogs[id] = NULL;
    }
}

void context_free(Context *context)
{
    layer_list_free(&context->layers);
    free(context->layers_origin);
    model_choices_release(context->choices);
    model_release(context->model);
    cJSON_Delete(context->last_run);
    strings_free(&context->model_settings.shapes);

    vector_each (device, &context->devices)
        device_free(*device);
    vector_free(&context->devices);
    driver_problems_free(&context->driver_problems);
    free(context->requested_device);

    retire_catalogs(context);
    vector_each (catalog, &context->retired_catalogs)
        catalog_free(*catalog);
    vector_free(&context->retired_catalogs);
    strings_free(&context->kernel_folders);
    strings_free(&context->kernel_files);
    strings_free(&context->forced);
    strings_free(&context->denied);
    neighbours_free(context->neighbours);

    open_caches_free(context->caches);
    strings_free(&context->recovered);

    bench_times_free(context->bench_times);

    free(context);
}

static Catalog *load_catalog(Context *context, CatalogId id, const Strings *folders, Error *error)
{
    file_log_reads(&context->kernel_files);
    Catalog *catalog = catalog_load(id, folders, error);
    file_log_reads(NULL);
    return catalog;
}

const Catalog *context_catalog_by_id(Context *context, CatalogId id, Error *error)
{
    if (!context->catalogs[id])
        context->catalogs[id] = load_catalog(context, id, &context->kernel_folders, error);
    return context->catalogs[id];
}

const Catalog *context_catalog(Context *context, Error *error)
{
    return context_catalog_by_id(context, context->catalog_id, error);
}

bool context_reload_catalog(Context *context, const Strings *folders, Error *error)
{
    Catalog *catalog = load_catalog(context, context->catalog_id, folders, error);
    if (!catalog)
        return false;
    retire_catalogs(context);
    context->catalogs[context->catalog_id] = catalog;
    Strings copy = strings_copy(folders);
    strings_free(&context->kernel_folders);
    context->kernel_folders = copy;
    return true;
}

Selector context_selector_for(Context *context, const Catalog *catalog, const Device *device,
                              const Cache *cache, Neighbours **neighbours)
{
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

bool context_cache_check(Context *context, CacheCheck *cache_check, Error *error)
{
    return (cache_check->own = context_catalog_by_id(context, CATALOG_BUILTIN, error)) &&
           (cache_check->intel = context_catalog_by_id(context, CATALOG_CLDNN, error));
}
