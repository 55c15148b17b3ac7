// Loading the catalogs on first use, and again when their folders change.
#include "context/context.h"

#include "base/file.h"

#include <string.h>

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

const char *context_catalog_name(const Context *context)
{
    return context->openvino.selected ? "openvino" : catalog_names.names[context->catalog_id];
}

const Catalog *context_catalog(Context *context, Error *error)
{
    if (context->openvino.selected) {
        error_set(error, ERROR_USAGE,
                  "this needs the builtin or the cldnn catalog, and the catalog is openvino; "
                  "'explain LAYER' lists the plugin's kernels");
        return NULL;
    }
    return context_catalog_by_id(context, context->catalog_id, error);
}

bool context_reload_catalog(Context *context, const Strings *folders, Error *error)
{
    Catalog *catalog = load_catalog(context, context->catalog_id, folders, error);
    if (!catalog)
        return false;
    for (CatalogId id = 0; id < CATALOG_COUNT; id++) {
        vector_push(&context->retired_catalogs, context->catalogs[id]);
        context->catalogs[id] = NULL;
    }
    context->catalogs[context->catalog_id] = catalog;
    Strings copy = strings_copy(folders);
    strings_free(&context->kernel_folders);
    context->kernel_folders = copy;
    return true;
}

bool context_cache_check(Context *context, CacheCheck *cache_check, Error *error)
{
    return (cache_check->own = context_catalog_by_id(context, CATALOG_BUILTIN, error)) &&
           (cache_check->intel = context_catalog_by_id(context, CATALOG_CLDNN, error));
}

bool context_use_openvino(Context *context, const char *folder, Error *error)
{
    OvInstallation *found = openvino_find(folder, error);
    if (!found)
        return false;
    openvino_installation_free(context->openvino.installation);
    context->openvino.installation = found;
    return true;
}

const OvInstallation *context_openvino(Context *context, Error *error)
{
    if (!context->openvino.installation)
        context_use_openvino(context, NULL, error);
    return context->openvino.installation;
}

static bool has_kernel_from(const Catalog *catalog, const char *folder)
{
    vector_each (kernel, &catalog->kernels)
        if (!(*kernel)->embedded && text_starts_with((*kernel)->manifest_path, folder))
            return true;
    return false;
}

bool context_add_kernels(Context *context, const Strings *added, Strings *own, Strings *changed,
                         Strings *notes, Error *error)
{
    // The old catalog outlives the reload, so the two can be compared.
    const Catalog *old = context->catalogs[context->catalog_id];
    SCOPED_STRINGS Strings folders = strings_copy(&context->kernel_folders);
    vector_each (folder, added)
        if (!strings_contain(&folders, *folder))
            strings_add(&folders, *folder);
    if (!context_reload_catalog(context, &folders, error))
        return false;
    const Catalog *catalog = context->catalogs[context->catalog_id];
    vector_each (folder, added)
        if (!has_kernel_from(catalog, *folder))
            strings_printf(notes, "no kernel comes from %s: each needs a manifest, NAME.json",
                           *folder);
    vector_each (kernel, &catalog->kernels) {
        const Kernel *before = old ? catalog_find(old, (*kernel)->name) : NULL;
        if (!(*kernel)->embedded)
            strings_add(own, (*kernel)->name);
        if (before && strcmp(before->fingerprint, (*kernel)->fingerprint) != 0)
            strings_add(changed, (*kernel)->name);
        if ((*kernel)->defect)
            strings_printf(notes, "%s can't be used: %s", (*kernel)->name, (*kernel)->defect);
    }
    return true;
}
