#include "command/workspace.h"

#include "base/file.h"
#include "command/cache/open.h"
#include "command/run/times.h"
#include "model/plan/choices.h"
#include "select/nearest.h"
#include "tune/run/progress.h"

static const char *const modes[] = {"default", "disabled", "use-cache", "tune-and-cache"};
const Names tuning_mode_names = NAMES("mode", modes);

Workspace *workspace_new(void)
{
    Workspace *workspace = xcalloc(1, sizeof *workspace);
    workspace->caches = open_caches_new();
    return workspace;
}

static void retire_catalogs(Workspace *workspace)
{
    for (CatalogId id = 0; id < CATALOG_COUNT; id++) {
        vector_push(&workspace->retired_catalogs, workspace->catalogs[id]);
        workspace->catalogs[id] = NULL;
    }
}

void workspace_free(Workspace *workspace)
{
    layer_list_free(&workspace->layers);
    free(workspace->layers_origin);
    model_choices_release(workspace->choices);
    model_release(workspace->model);
    cJSON_Delete(workspace->last_run);
    strings_free(&workspace->model_settings.shapes);

    vector_each (device, &workspace->devices)
        device_free(*device);
    vector_free(&workspace->devices);
    driver_problems_free(&workspace->driver_problems);
    free(workspace->device_wish);

    retire_catalogs(workspace);
    vector_each (catalog, &workspace->retired_catalogs)
        catalog_free(*catalog);
    vector_free(&workspace->retired_catalogs);
    strings_free(&workspace->kernel_folders);
    strings_free(&workspace->kernel_files);
    strings_free(&workspace->forced);
    strings_free(&workspace->denied);
    neighbours_free(workspace->neighbours);

    open_caches_free(workspace->caches);

    bench_times_free(workspace->bench_times);

    board_free(workspace->tuning);

    vector_free(&workspace->jobs);
    vector_free(&workspace->abandoned_jobs);
    strings_free(&workspace->history);
    free(workspace);
}

static Catalog *load_catalog(Workspace *workspace, CatalogId id, const Strings *folders,
                             Error *error)
{
    file_log_reads(&workspace->kernel_files);
    Catalog *catalog = catalog_load(id, folders, error);
    file_log_reads(NULL);
    return catalog;
}

const Catalog *workspace_catalog_by_id(Workspace *workspace, CatalogId id, Error *error)
{
    if (!workspace->catalogs[id])
        workspace->catalogs[id] = load_catalog(workspace, id, &workspace->kernel_folders, error);
    return workspace->catalogs[id];
}

const Catalog *workspace_catalog(Workspace *workspace, Error *error)
{
    return workspace_catalog_by_id(workspace, workspace->catalog_id, error);
}

bool workspace_reload_catalog(Workspace *workspace, const Strings *folders, Error *error)
{
    Catalog *catalog = load_catalog(workspace, workspace->catalog_id, folders, error);
    if (!catalog)
        return false;
    retire_catalogs(workspace);
    workspace->catalogs[workspace->catalog_id] = catalog;
    Strings copy = strings_copy(folders);
    strings_free(&workspace->kernel_folders);
    workspace->kernel_folders = copy;
    return true;
}

Selector workspace_selector_for(Workspace *workspace, const Catalog *catalog, const Device *device,
                                const Cache *cache, Neighbours **neighbours)
{
    Selector selector = {catalog, device, &workspace->forced, &workspace->denied, cache};
    TuningMode mode = workspace->mode;
    bool ours = catalog->id == CATALOG_BUILTIN;
    if (ours && !workspace->offline_disabled && (mode == TUNING_DEFAULT || mode == TUNING_DISABLED))
        selector.offline = open_caches_offline(workspace, device);
    if (ours && mode == TUNING_DEFAULT)
        selector.neighbours = *neighbours = neighbours_update(*neighbours, cache, device);
    return selector;
}

bool workspace_selector(Workspace *workspace, Selector *selector, Error *error)
{
    const Catalog *catalog = workspace_catalog(workspace, error);
    const Device *device = catalog ? workspace_device(workspace, error) : NULL;
    const Cache *cache = NULL;
    if (!device ||
        (workspace->mode != TUNING_DISABLED && !(cache = open_caches_current(workspace, error))))
        return false;
    *selector = workspace_selector_for(workspace, catalog, device, cache, &workspace->neighbours);
    return true;
}
