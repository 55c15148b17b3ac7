// The part of tuner.h that completes and frees a request.
#include "tune/tuner.h"

#include "layer/spec.h"
#include "select/nearest.h"

typedef struct {
    const Device *device;
    LayerList *layers;
} LayerHunt;

// Another device's record counts when this device's lookups find it: the device has changed.
static void add_recorded_layer(const CacheEntry *entry, const CacheRecord *record, void *context)
{
    LayerHunt *hunt = context;
    Layer layer;
    Error ignored;
    if (strtoll(cache_address(entry).units, NULL, 10) == hunt->device->compute_units &&
        spec_parse(record->layer, &layer, &ignored) &&
        verdict_layer_fits(&layer, hunt->device, &ignored) &&
        !layer_list_find(hunt->layers, record->layer))
        layer_list_add(hunt->layers, record->layer, &layer);
}

bool tune_request_load(TuneRequest *request, Error *error)
{
    vector_each (site, &request->sites) {
        if (!site->cache && !(site->cache = cache_read(site->cache_path, true, error)))
            return false;
        site->neighbours = neighbours_update(site->neighbours, site->cache, site->devices.items[0]);
        if (request->layers_from_cache)
            record_visit_all(site->cache, add_recorded_layer,
                             &(LayerHunt){site->devices.items[0], &request->layers});
    }
    return true;
}

void tune_request_free(TuneRequest *request)
{
    vector_each (site, &request->sites) {
        vector_free(&site->devices);
        free(site->cache_path);
        free(site->journal_path);
        neighbours_free(site->neighbours);
        cache_release(site->cache);
        cache_release(site->offline);
    }
    vector_free(&request->sites);
    layer_list_free(&request->layers);
    layer_list_free(&request->openings);
    strings_free(&request->forced);
    strings_free(&request->denied);
    strings_free(&request->kernels);
    strings_free(&request->narrowings);
}
