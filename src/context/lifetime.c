// Making and freeing a context.
#include "context/context.h"

#include "context/cache/caches.h"
#include "context/edit/layer_history.h"
#include "context/openvino.h"
#include "context/rows.h"
#include "context/times/kept_times.h"
#include "model/plan/choices.h"
#include "select/nearest.h"

Context *context_new(void)
{
    Context *context = xcalloc(1, sizeof *context);
    context->caches = open_caches_new();
    context->times = xcalloc(1, sizeof *context->times);
    return context;
}

void context_free(Context *context)
{
    layer_list_free(&context->layers);
    layer_history_clear(context);
    free(context->layers_origin);
    rows_free(&context->rows);
    context_close_openvino_model(context);
    openvino_installation_free(context->openvino.installation);
    model_choices_release(context->choices);
    model_release(context->model);
    times_free(&context->run_times);
    network_settings_free(&context->model_settings);

    vector_each (device, &context->devices)
        device_free(*device);
    vector_free(&context->devices);
    device_list_free(&context->intel_devices);
    driver_problems_free(&context->driver_problems);
    free(context->requested_device);

    for (CatalogId id = 0; id < CATALOG_COUNT; id++)
        catalog_free(context->catalogs[id]);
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

    kept_times_free(context->times);

    free(context);
}
