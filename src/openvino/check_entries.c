#include "openvino/check_entries.h"

#include "cache/format/whitespace.h"

#include <inttypes.h>
#include <string.h>

typedef VECTOR(const OvLayer *) OvLayerList;

// Indices come in threes, one for each compiler mode, which are in range or refused together.
static int64_t neighbour_of(int64_t index)
{
    return index % 3 == 2 ? index - 1 : index + 1;
}

// Each layer gets its kernel with the default index, or with the neighbour of its entry's.
static OvCompiled *compile_other_index(OvRequest request, const OvLayerList *layers, bool neighbour,
                                       const Wait *wait, Error *error)
{
    SCOPED VECTOR(OvChoice) choices = {0};
    vector_each (item, layers) {
        const OvLayer *layer = *item;
        vector_push(&choices, (OvChoice){layer->kind, layer->key, layer->kernel,
                                         neighbour ? neighbour_of(layer->entry.index) : -1});
    }
    SCOPED_CACHE Cache *cache =
        openvino_cache_of(choices.items, choices.count, request.device->compute_units);
    request.cache = cache;
    return openvino_compile(&request, wait, error);
}

// Its configuration in another compile; NULL if it runs another kernel there.
static const char *config_in(const OvCompiled *other, const OvLayer *layer)
{
    const OvLayer *same = openvino_layer_named(other, layer->name);
    return same && strcmp(same->kernel, layer->kernel) == 0 ? same->config : NULL;
}

// An index may well stand for the default configuration. It is in range if it is the first, or if
// its neighbour gives something else. One kernel refuses indices within its range, even the first.
static bool is_accepted(const OvLayer *layer, const char *neighbour)
{
    bool is_sparse = text_starts_with(layer->kernel, "fully_connected_gpu_bf_tiled");
    return (layer->entry.index == 0 && !is_sparse) ||
           (layer->entry.index >= 0 && neighbour && strcmp(neighbour, layer->config) != 0);
}

bool openvino_find_ignored_indices(const OvRequest *request, const OvCompiled *compiled,
                                   const OvLayer *only, const Wait *wait, Strings *keys,
                                   Error *error)
{
    SCOPED OvLayerList indexed = {0}, as_default = {0};
    SCOPED_STRINGS Strings seen = {0};
    vector_each (layer, &compiled->layers) {
        if ((only && layer != only) || layer->entry.state != OV_ENTRY_OBEYED ||
            layer->entry.index == -1 || strings_contain(&seen, layer->key))
            continue;
        strings_add(&seen, layer->key);
        vector_push(&indexed, layer);
    }
    if (!indexed.count)
        return true;
    OvCompiled *other = compile_other_index(*request, &indexed, false, wait, error);
    if (!other)
        return false;
    vector_each (layer, &indexed) {
        const char *config = config_in(other, *layer);
        if (config && strcmp(config, (*layer)->config) == 0 && !is_accepted(*layer, NULL))
            vector_push(&as_default, *layer);
    }
    openvino_compiled_free(other);
    if (!as_default.count)
        return true;
    if (!(other = compile_other_index(*request, &as_default, true, wait, error)))
        return false;
    vector_each (layer, &as_default)
        if (!is_accepted(*layer, config_in(other, *layer)))
            strings_add(keys, (*layer)->key);
    openvino_compiled_free(other);
    return true;
}

typedef struct {
    const OvRequest *request;
    OvGuardedCompile guarded;
    Strings ignored_indices; // keys
    Cache *shipped;          // the plugin's own; may be NULL
    Findings *findings;
} PluginLint;

// As 91.0 is, which the plugin doesn't convert.
static bool has_real_index(const Cache *cache, const CacheEntry *entry)
{
    TextSlice index = whitespace_index(cache, entry);
    return strspn(index.start, "-0123456789") < index.length;
}

static void lint_layer(PluginLint *lint, const OvLayer *layer, const CacheEntry *entry)
{
    const Cache *cache = lint->request->cache;
    SCOPED char *value = cache_value(cache, entry);
    value[text_whole_characters(value, 100)] = '\0';
    // What Intel ships is no mistake of the user's.
    bool is_error = !lint->shipped || !cache_same_at(cache, lint->shipped, cache_address(entry));
    if (openvino_entry_crashes(&lint->guarded, entry))
        findings_add(lint->findings, LINT_CRASHES_PLUGIN, true, entry,
                     "%s finds %s, and the plugin then crashes or fails to compile the model",
                     layer->name, value);
    else if (lint->guarded.file_crashes)
        return;
    else if (cache_has_bom(cache))
        findings_add(lint->findings, LINT_IGNORED_ENTRY, true, entry,
                     "%s would find %s, but for the byte-order mark", layer->name, value);
    else if (*value == '{')
        findings_add(lint->findings, LINT_IGNORED_ENTRY, true, entry,
                     "%s finds %s, which is no array, so the plugin runs %s", layer->name, value,
                     layer->kernel);
    else if (!entry->kernel ||
             (layer->entry.state == OV_ENTRY_OBEYED && has_real_index(cache, entry)))
        findings_add(lint->findings, LINT_ARBITRARY_CONFIGURATION, true, entry,
                     "%s finds %s, from which the plugin reads an arbitrary index", layer->name,
                     value);
    else if (layer->entry.state == OV_ENTRY_IGNORED)
        findings_add(lint->findings, LINT_IGNORED_ENTRY, is_error, entry,
                     "%s finds %s, but the plugin ignores that and runs %s", layer->name,
                     entry->kernel, layer->kernel);
    else if (strings_contain(&lint->ignored_indices, layer->key))
        findings_add(lint->findings, LINT_IGNORED_INDEX, is_error, entry,
                     "%s runs %s, but in its default configuration: index %" PRId64
                     " is out of range, refused or without effect",
                     layer->name, entry->kernel, entry->index);
}

// Drops what the 2019 catalog says of the entry. Returns whether the plugin has a finding for it.
static bool drop_guesses(Findings *findings, const CacheEntry *entry)
{
    size_t kept = 0;
    bool is_reported = false;
    vector_each (finding, findings) {
        LintCode code = finding->code;
        bool is_guess = code == LINT_UNKNOWN_KERNEL || code == LINT_UNSUPPORTED_LAYER ||
                        code == LINT_INDEX_RANGE || code == LINT_MALFORMED_KEY ||
                        code == LINT_UNREACHABLE;
        is_reported |= finding->entry == entry && lint_needs_plugin(code);
        if (finding->entry == entry && is_guess)
            free(finding->message);
        else
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
    return is_reported;
}

bool openvino_lint(const OvRequest *request, const Wait *wait, Findings *findings, size_t *checked,
                   Error *error)
{
    PluginLint lint = {request, .findings = findings};
    bool ok = openvino_compile_guarded(request, wait, &lint.guarded, error) &&
              openvino_find_ignored_indices(request, lint.guarded.compiled, NULL, wait,
                                            &lint.ignored_indices, error);
    lint.shipped = cache_read(request->installation->cache, true, &(Error){0});
    *checked = 0;
    for (size_t i = 0; ok && i < lint.guarded.compiled->layers.count; i++) {
        const OvLayer *layer = &lint.guarded.compiled->layers.items[i];
        const CacheEntry *entry =
            openvino_find_entry(request->cache, layer, request->device->compute_units);
        *checked += layer->key != NULL;
        if (entry && !drop_guesses(findings, entry))
            lint_layer(&lint, layer, entry);
    }
    if (lint.guarded.file_crashes)
        findings_add(findings, LINT_CRASHES_PLUGIN, true, NULL,
                     "the model compiles without this file, but with it: %s", lint.guarded.failure);
    findings_sort(findings);
    cache_release(lint.shipped);
    strings_free(&lint.ignored_indices);
    openvino_guarded_free(&lint.guarded);
    return ok;
}
