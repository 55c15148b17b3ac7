// kernels/openvino.json gives each kernel as its differences from a manifest in kernels/cldnn:
//   like           that manifest, where it has another name
//   key            the parts of the key that are replaced
//   adds           what the parts of the key gain; "all" for every layout
//   tunables       all of them; "same" for one that is as it was
//   index_remarks  what the first indices do besides
//   only_named     an 8-bit kernel: layers with such input never read a cache, so the rest is moot
// Any other member replaces the manifest's, or with null removes it.
#include "catalog/openvino_kernels.h"

#include "base/embedded.h"
#include "catalog/manifest/manifest.h"

#include <string.h>

#define CHANGES_PATH "kernels/openvino.json"

static void replace(cJSON *object, const char *name, cJSON *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    if (cJSON_IsNull(value))
        cJSON_Delete(value);
    else
        cJSON_AddItemToObject(object, name, value);
}

static void add_to_key(cJSON *key, const cJSON *part)
{
    if (cJSON_IsString(part)) {
        cJSON_DeleteItemFromObjectCaseSensitive(key, part->string);
        json_add_set(key, part->string, &layout_names, ~WIDE_BIT(LAYOUT_ANY));
    }
    json_each (member, part)
        cJSON_AddItemToArray(json_get(key, part->string), cJSON_Duplicate(member, true));
}

static void apply_change(cJSON *manifest, const cJSON *change)
{
    const char *name = change->string;
    if (strcmp(name, "key") == 0) {
        json_each (part, change)
            replace(json_get(manifest, "key"), part->string, cJSON_Duplicate(part, true));
    } else if (strcmp(name, "adds") == 0) {
        json_each (part, change)
            add_to_key(json_get(manifest, "key"), part);
    } else if (strcmp(name, "tunables") == 0) {
        cJSON *tunables = cJSON_CreateObject();
        json_each (part, change) {
            const cJSON *old = json_get(json_get(manifest, name), part->string);
            replace(tunables, part->string,
                    cJSON_Duplicate(cJSON_IsString(part) ? old : part, true));
        }
        replace(manifest, name, tunables);
    } else if (strcmp(name, "only_named") == 0) {
        cJSON_DeleteItemFromObject(manifest, "tunables");
        cJSON_DeleteItemFromObject(manifest, "index_meaning");
        replace(manifest, "summary",
                cJSON_CreateString("For 8-bit input. Only its name is known."));
    } else if (strcmp(name, "like") != 0 && strcmp(name, "index_remarks") != 0) {
        replace(manifest, name, cJSON_Duplicate(change, true));
    }
}

static Kernel *load_kernel(const cJSON *changes, Error *error)
{
    const char *like =
        *json_string(changes, "like") ? json_string(changes, "like") : changes->string;
    SCOPED char *path = xasprintf("kernels/cldnn/%s.json", like);
    cJSON *manifest = cJSON_Parse(embedded_text(path));
    json_each (item, changes)
        apply_change(manifest, item);
    SCOPED char *text = json_finish(manifest);
    Kernel *kernel = manifest_parse(text, CHANGES_PATH, true, error);
    if (!kernel)
        return NULL;
    free(kernel->name);
    kernel->name = xstrdup(changes->string);
    json_each (item, json_get(changes, "index_remarks"))
        strings_add(&kernel->index_remarks, item->valuestring);
    return kernel;
}

bool openvino_kernels_load(KernelSet *kernels, Error *error)
{
    cJSON *root = json_parse(embedded_text(CHANGES_PATH), CHANGES_PATH, error);
    bool ok = root != NULL;
    for (const cJSON *changes = ok ? root->child : NULL; ok && changes; changes = changes->next) {
        Kernel *kernel = load_kernel(changes, error);
        if ((ok = kernel != NULL))
            vector_push(kernels, kernel);
    }
    cJSON_Delete(root);
    return ok;
}
