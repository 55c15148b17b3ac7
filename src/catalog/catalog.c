#include "catalog/catalog.h"

#include "base/embedded.h"
#include "catalog/manifest/manifest.h"
#include "catalog/openvino_kernels.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>

static const char *const catalogs[] = {"builtin", "cldnn"};
const Names catalog_names = NAMES("catalog", catalogs);

static bool add_kernel(Catalog *catalog, const char *path, bool embedded, Error *error)
{
    Kernel *kernel = manifest_load(path, embedded, error);
    if (!kernel)
        return false;
    vector_each (old, &catalog->kernels) {
        if (strcmp((*old)->name, kernel->name) == 0) {
            kernel_free(*old);
            *old = kernel;
            return true;
        }
    }
    vector_push(&catalog->kernels, kernel);
    return true;
}

static bool belongs_to(CatalogId id, const char *path)
{
    return fnmatch("kernels/*/*.json", path, FNM_PATHNAME) == 0 &&
           !text_starts_with(path, "kernels/templates/") &&
           text_starts_with(path, "kernels/cldnn/") == (id == CATALOG_CLDNN);
}

static int is_manifest(const struct dirent *entry)
{
    return fnmatch("*.json", entry->d_name, FNM_PERIOD) == 0;
}

static bool add_folder(Catalog *catalog, const char *folder, Error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_manifest, alphasort);
    if (count < 0)
        return error_errno(error, "can't read the kernel folder %s", folder);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        SCOPED char *path = xasprintf("%s/%s", folder, entries[i]->d_name);
        ok = ok && add_kernel(catalog, path, false, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static int compare_kernels(const void *left, const void *right)
{
    const Kernel *a = *(Kernel *const *)left, *b = *(Kernel *const *)right;
    return a->order != b->order ? (a->order < b->order ? -1 : 1) : strcmp(a->name, b->name);
}

Catalog *catalog_load(CatalogId id, const Strings *folders, Error *error)
{
    Catalog *catalog = xcalloc(1, sizeof *catalog);
    catalog->id = id;
    catalog->release = id == CATALOG_CLDNN ? CLDNN_RELEASE : "tunescope " TUNESCOPE_VERSION;
    bool ok = true;
    if (id == CATALOG_CLDNN) {
        catalog->successor = xmalloc(sizeof *catalog);
        *catalog->successor = (Catalog){id, .release = OPENVINO_RELEASE};
        ok = openvino_kernels_load(&catalog->successor->kernels, error);
        vector_each (kernel, &catalog->successor->kernels)
            strings_add(&catalog->successor->names, (*kernel)->name);
    }
    for (const EmbeddedFile *file = embedded_files; file->path && ok; file++)
        ok = !belongs_to(id, file->path) || add_kernel(catalog, file->path, true, error);
    for (size_t i = 0; folders && i < folders->count && ok; i++)
        ok = add_folder(catalog, folders->items[i], error);
    if (!ok) {
        catalog_free(catalog);
        return NULL;
    }
    vector_sort(&catalog->kernels, compare_kernels);
    vector_each (kernel, &catalog->kernels)
        strings_add(&catalog->names, (*kernel)->name);
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    vector_each (kernel, &catalog->kernels)
        kernel_free(*kernel);
    vector_free(&catalog->kernels);
    strings_free(&catalog->names);
    catalog_free(catalog->successor);
    free(catalog);
}

const Kernel *catalog_find(const Catalog *catalog, const char *name)
{
    vector_each (kernel, &catalog->kernels)
        if (strcmp((*kernel)->name, name) == 0)
            return *kernel;
    return NULL;
}

char *catalog_title(const Catalog *catalog)
{
    return catalog->id == CATALOG_CLDNN && !catalog->successor
               ? xstrdup(catalog->release)
               : xasprintf("the %s catalog", catalogs[catalog->id]);
}

static bool fail_unknown(const Catalog *catalog, const char *name, Error *error)
{
    Names names = names_from_strings("kernel", &catalog->names);
    const char *nearest = names_nearest(&names, name);
    SCOPED char *title = catalog_title(catalog);
    return error_set(error, ERROR_INPUT, "%s has no kernel '%s'; %s '%s'%s", title, name,
                     nearest ? "did you mean" : "see", nearest ? nearest : "kernel list",
                     nearest ? "?" : "");
}

const Kernel *catalog_require(const Catalog *catalog, const char *name, Error *error)
{
    const Kernel *kernel = catalog_find(catalog, name);
    if (!kernel)
        fail_unknown(catalog, name, error);
    return kernel;
}

bool catalog_has_kind(const Catalog *catalog, LayerKind kind)
{
    for (size_t i = 0; catalog && i < catalog->kernels.count; i++)
        if (catalog->kernels.items[i]->kinds & BIT(kind))
            return true;
    return false;
}

bool catalog_check_pattern(const Catalog *catalog, const char *pattern, Error *error)
{
    vector_each (kernel, &catalog->kernels)
        if (fnmatch(pattern, (*kernel)->name, 0) == 0)
            return true;
    return fail_unknown(catalog, pattern, error);
}
