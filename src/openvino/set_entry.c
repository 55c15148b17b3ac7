#include "openvino/set_entry.h"

#include "base/number.h"
#include "cache/edit/edit.h"
#include "cache/format/lookup.h"
#include "cache/format/record.h"

#include <inttypes.h>
#include <string.h>

// One entry to be set.
typedef struct {
    const OvRequest *request;
    const OvCompiled *before;
    const OvLayer *layer;
    const char *kernel;
    const Wait *wait;
    OvCandidates *known;
} OvSetting;

// Adds the kernels that would do to the error. Returns false.
static bool add_candidates(const OvSetting *setting, Error *error)
{
    Error cause = *error;
    if (!openvino_probe_kernels(setting->known, setting->request, setting->before, setting->wait,
                                error)) {
        if (error->code != ERROR_INTERRUPTED)
            *error = cause;
        return false;
    }
    SCOPED Text names = {0};
    vector_each (candidate, &openvino_candidates_of(setting->known, setting->layer)->candidates) {
        text_separate(&names, ", ");
        text_append(&names, candidate->kernel);
    }
    return error_set(error, ERROR_INPUT, "%.900s. The kernels that take this layer: %s",
                     cause.message, text_view(&names));
}

static bool explain_ignored(const OvSetting *setting, const OvLayer *after, Error *error)
{
    SCOPED_STRINGS Strings names = {0};
    const OvLayer *layer = setting->layer;
    if (!openvino_kernel_names(setting->request->installation, layer->kind, &names, error))
        return false;
    SCOPED char *input = openvino_tensor_text(&layer->input);
    SCOPED char *cause = strings_contain(&names, setting->kernel)
                             ? xasprintf("it doesn't take this layer with its input, %s", input)
                             : xasprintf("OpenVINO %s has no such kernel for this kind of layer",
                                         setting->request->installation->version);
    error_set(error, ERROR_INPUT, "the plugin would ignore %s for %s, and run %s: %s",
              setting->kernel, layer->name, after ? after->kernel : "another", cause);
    return add_candidates(setting, error);
}

// Whether the kernel is obeyed at all, so that the fault is the index's or the file's.
static bool accepts_kernel(const OvSetting *setting)
{
    return openvino_probe_kernels(setting->known, setting->request, setting->before, setting->wait,
                                  &(Error){0}) &&
           openvino_candidate_named(openvino_candidates_of(setting->known, setting->layer),
                                    setting->kernel);
}

static bool refuse_index(const OvSetting *setting, int64_t index, const OvLayer *after,
                         Error *error)
{
    return error_set(
        error, ERROR_INPUT,
        "the plugin would ignore index %" PRId64
        " of %s for %s, and run %s with %s: it is out of range, refused or without effect. Index "
        "-1 is the kernel's default, and `kernel configs` lists the others",
        index, setting->kernel, setting->layer->name, after->kernel, after->config);
}

// The first layer that finds an entry which stops the compile, or NULL.
static const OvLayer *crashing_layer(const OvRequest *request, const OvGuardedCompile *guarded)
{
    vector_each (layer, &guarded->compiled->layers)
        if (openvino_entry_crashes(guarded, openvino_find_entry(request->cache, layer,
                                                                request->device->compute_units)))
            return layer;
    return NULL;
}

static bool check_compiles(const OvSetting *setting, const OvRequest *edited,
                           const OvGuardedCompile *after, Error *error)
{
    const OvLayer *crashing = crashing_layer(edited, after);
    if (crashing && strcmp(crashing->key, setting->layer->key) == 0) {
        error_set(error, ERROR_INPUT, "%s for %s would crash the plugin, or fail to compile: %s",
                  setting->kernel, setting->layer->name, after->failure);
        return add_candidates(setting, error);
    }
    if (crashing)
        return error_set(error, ERROR_INPUT,
                         "the entry of %s crashes the plugin, so this one can't be confirmed; "
                         "remove that with `cache rm` first",
                         crashing->name);
    return !after->file_crashes ||
           error_set(error, ERROR_INPUT, "the plugin fails on this cache (see `cache lint`): %s",
                     after->failure);
}

static bool confirm(const OvSetting *setting, OvEdit *edit, Error *error)
{
    OvRequest request = *setting->request;
    request.cache = edit->edited;
    if (!openvino_compile_guarded(&request, setting->wait, &edit->after, error) ||
        !check_compiles(setting, &request, &edit->after, error))
        return false;
    const OvLayer *after = openvino_layer_named(edit->after.compiled, setting->layer->name);
    bool is_found = after && after->entry.kernel && !after->entry.by_hash &&
                    strcmp(after->entry.kernel, setting->kernel) == 0;
    if (is_found && after->entry.state == OV_ENTRY_OBEYED) {
        SCOPED_STRINGS Strings ignored = {0};
        return openvino_find_ignored_indices(&request, edit->after.compiled, after, setting->wait,
                                             &ignored, error) &&
               (!ignored.count || refuse_index(setting, edit->index, after, error));
    }
    if (!after || !accepts_kernel(setting))
        return explain_ignored(setting, after, error);
    if (is_found && edit->index >= 0)
        return refuse_index(setting, edit->index, after, error);
    return error_set(error, ERROR_INPUT,
                     "%s takes layers with the key of %s, but the plugin runs %s all the same: a "
                     "fused operation rules it out, or a fault in the file that `cache lint` shows",
                     setting->kernel, setting->layer->name, after->kernel);
}

static bool check_settable(const Cache *cache, const OvLayer *layer, Error *error)
{
    if (!layer->key)
        return error_set(error, ERROR_INPUT, "no entry can change %s: %s%s", layer->name,
                         openvino_cache_use_reason(layer->cache_use),
                         layer->cache_use == OV_ONEDNN
                             ? ". With OV_GPU_USE_ONEDNN=0 in the environment, here and for your "
                               "program, the plugin's own kernels run instead"
                             : "");
    if (cache_has_bom(cache))
        return error_set(error, ERROR_INPUT,
                         "the plugin ignores all of a cache with a byte-order mark; `cache repair "
                         "FILE -o FILE` removes it");
    return cache_format(cache) != FORMAT_FLAT ||
           error_set(error, ERROR_INPUT,
                     "the cache is a flat file, which can't hold a version_2 key; run `cache "
                     "convert --to versioned` first");
}

static bool read_index(const OvSetting *setting, const char *text, int64_t *index, Error *error)
{
    *index = -1;
    if (!text || (!strchr(text, '=') && !text_starts_with(text, "-cl-")))
        return !text || number_parse_integer(text, -1, INT32_MAX - 1, index, error);
    if (openvino_find_config(setting->known, setting->request, setting->before, setting->layer,
                             setting->kernel, text, index, setting->wait, error))
        return true;
    return error->code == ERROR_INPUT && !accepts_kernel(setting) &&
           explain_ignored(setting, setting->layer, error);
}

static void finish(Edit *changes, OvEdit *edit)
{
    edit->changed = edit_count(changes);
    edit->edited = edit_finish(changes);
}

bool openvino_set_entry(const OvRequest *request, const OvCompiled *before, const OvLayer *layer,
                        const char *kernel, const char *configuration, const Wait *wait,
                        OvEdit *edit, Error *error)
{
    if (!check_settable(request->cache, layer, error))
        return false;
    OvCandidates *known = openvino_candidates_open(request->installation, request->device);
    OvSetting setting = {request, before, layer, kernel, wait, known};
    bool ok = read_index(&setting, configuration, &edit->index, error);
    if (ok) {
        SCOPED char *units = xasprintf("%" PRId64, request->device->compute_units);
        CacheAddress address = {units, layer->kind, layer->key};
        SCOPED char *value = json_finish(value_new(kernel, edit->index));
        Edit *changes = edit_begin(request->cache);
        edit_set(changes, address, value);
        finish(changes, edit);
        ok = confirm(&setting, edit, error);
    }
    openvino_candidates_free(known);
    return ok;
}

// A layer that wasn't named, has another key than those, and finds the entry; or NULL.
static const OvLayer *other_reader(const OvRequest *request, const OvCompiled *before,
                                   const Strings *keys, const CacheEntry *entry)
{
    vector_each (layer, &before->layers)
        if (layer->key && !strings_contain(keys, layer->key) &&
            openvino_find_entry(request->cache, layer, request->device->compute_units) == entry)
            return layer;
    return NULL;
}

static const CacheEntry *entry_to_remove(const Cache *cache, const OvLayer *layer, int64_t units,
                                         Strings *notes)
{
    const CacheEntry *entry = openvino_find_entry(cache, layer, units);
    SCOPED char *section = xasprintf("%" PRId64, units);
    if (entry && strcmp(entry->section->units, section) == 0)
        return entry;
    if (!layer->key)
        strings_printf(notes, "%s has no entry: %s.", layer->name,
                       openvino_cache_use_reason(layer->cache_use));
    else
        strings_printf(notes, "Section %s has no entry for %s%s.", section, layer->name,
                       entry ? ". It finds one in section " FALLBACK_SECTION ", which every "
                               "device reads; --units " FALLBACK_SECTION " removes that"
                             : "");
    return NULL;
}

bool openvino_remove_entries(const OvRequest *request, const OvCompiled *before,
                             const Strings *names, int64_t units, bool shared_too, const Wait *wait,
                             OvEdit *edit, Error *error)
{
    SCOPED_STRINGS Strings keys = {0}, removed = {0};
    vector_each (layer, &before->layers)
        if (layer->key && strings_contain(names, layer->name))
            strings_add(&keys, layer->key);
    Edit *changes = edit_begin(request->cache);
    const OvLayer *other = NULL;
    vector_each (name, names) {
        const CacheEntry *entry = entry_to_remove(
            request->cache, openvino_layer_named(before, *name), units, &edit->notes);
        if (!entry || strings_contain(&removed, entry->key))
            continue;
        strings_add(&removed, entry->key);
        edit_set(changes, cache_address(entry), NULL);
        other = other || shared_too ? other : other_reader(request, before, &keys, entry);
    }
    finish(changes, edit);
    if (other)
        return error_set(error, ERROR_INPUT,
                         "the entry is a hash that %s finds too, though it has another key; name "
                         "both, or give --allow-side-effects",
                         other->name);
    OvRequest after = *request;
    after.cache = edit->edited;
    if (!openvino_compile_guarded(&after, wait, &edit->after, error))
        return false;
    if (edit->after.crashing.count || edit->after.file_crashes)
        strings_add(&edit->notes, "The cache still crashes the plugin: see `cache lint`.");
    return true;
}

void openvino_edit_free(OvEdit *edit)
{
    cache_release(edit->edited);
    openvino_guarded_free(&edit->after);
    strings_free(&edit->notes);
}
