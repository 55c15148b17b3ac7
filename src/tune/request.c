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
    vector_each (group, &request->groups) {
        if (!group->cache && !(group->cache = cache_read(group->cache_path, true, error)))
            return false;
        group->neighbours =
            neighbours_update(group->neighbours, group->cache, group->devices.items[0]);
        if (request->layers_from_cache)
            record_visit_all(group->cache, add_recorded_layer,
                             &(LayerHunt){group->devices.items[0], &request->layers});
    }
    return true;
}

void tune_request_free(TuneRequest *request)
{
    vector_each (group, &request->groups) {
        vector_free(&group->devices);
        free(group->cache_path);
        free(group->journal_path);
        neighbours_free(group->neighbours);
        cache_release(group->cache);
        cache_release(group->offline);
    }
    vector_free(&request->groups);
    layer_list_free(&request->layers);
    layer_list_free(&request->untuned_variants);
    strings_free(&request->forced);
    strings_free(&request->denied);
    strings_free(&request->kernels);
    strings_free(&request->config_filters);
}
