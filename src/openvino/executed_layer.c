#include "openvino/executed_layer.h"

#include "layer/tensor.h"
#include "openvino/kernel_source.h"
#include "openvino/layer_internal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const entry_states[] = {"none", "obeyed", "ignored"};
const Names openvino_entry_state_names = NAMES("state of an entry", entry_states);

const char *openvino_cache_use_reason(OvCacheUse use)
{
    static const char *const reasons[] = {
        [OV_OTHER_KIND] = "only convolutions and fully connected layers read the cache",
        [OV_INT8] = "a layer with int8 input never reads the cache",
        [OV_ONEDNN] = "it runs in oneDNN, which never reads the cache",
    };
    return reasons[use];
}

int openvino_tensor_place(const OvTensor *tensor, int position)
{
    int layout = names_find(&layout_names, tensor->layout);
    if (layout >= 0 && tensor->rank <= AXIS_COUNT && tensor->rank == layout_rank((Layout)layout))
        for (int i = 0; i < tensor->rank; i++)
            if (layout_axes((Layout)layout)[i] == (Axis)position)
                return i;
    if (position && strcmp(tensor->layout, "BZYXF") == 0)
        return position == 1 ? 0 : tensor->rank - position;
    return tensor->rank - 1 - position;
}

double openvino_tensor_bytes(const OvTensor *tensor)
{
    // A type ends in its number of bits.
    double bytes =
        tensor->rank ? strtod(tensor->type + strcspn(tensor->type, "123456789"), NULL) / 8 : 0;
    for (int i = 0; i < tensor->rank; i++)
        bytes *= (double)tensor->size[i];
    return bytes;
}

char *openvino_tensor_text(const OvTensor *tensor)
{
    Text text = {0};
    if (tensor->rank)
        text_printf(&text, "%s %s ", tensor->type, tensor->layout);
    for (size_t i = 0; i < text.length; i++)
        text.data[i] = (char)tolower((unsigned char)text.data[i]);
    for (int i = 0; i < tensor->rank; i++) {
        int64_t size = tensor->size[openvino_tensor_place(tensor, i)];
        text_append(&text, i ? "x" : "");
        if (size)
            text_printf(&text, "%" PRId64, size);
        else
            text_append(&text, "?");
    }
    return text_take(&text);
}

static bool is_setting(const char *macro)
{
    static const char *const parts[] = {"BLOCK_WIDTH", "BLOCK_HEIGHT", "BLOCK_SIZE", "PREFETCH",
                                        "TILE_",       "SIMD",         "DISPATCH_",  "SLM_DIV"};
    const char *value = strchr(macro, ' ');
    if (!value || !value[1] || value[1 + strspn(value + 1, "0123456789")])
        return false;
    // These follow from the others, or from the layer.
    static const char *const derived[] = {"PITCH", "HALF_",    "_PER_",     "ELEMENTS",
                                          "_NUM",  "IN_BLOCK", "TILE_K_OFM"};
    for (size_t i = 0; i < COUNT_OF(derived); i++)
        if (strstr(macro, derived[i]))
            return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(macro, parts[i]))
            return true;
    return false;
}

static char *describe_config(const OvLayer *layer)
{
    static const char *const modes[] = {"-cl-intel-no-prera-scheduling", "-cl-no-subgroup-ifp"};
    Text config = {0};
    vector_each (macro, &layer->macros) {
        int length = (int)strcspn(*macro, " ");
        if (is_setting(*macro))
            text_printf(&config, "%.*s=%s ", length, *macro, *macro + length + 1);
    }
    text_printf(&config, "local=%s", layer->local);
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (strstr(layer->options, modes[i]))
            text_printf(&config, " %s", modes[i]);
    return text_take(&config);
}

// A counter appends the type, as in "convolution_gpu_ref__f16".
static char *kernel_name(const char *counted, const char *template)
{
    const char *end = NULL;
    for (const char *at = counted; (at = strstr(at, "__")); at++)
        end = end && at == end + 1 ? end : at;
    if (*counted && !text_starts_with(counted, "undef"))
        return end ? xstrndup(counted, (size_t)(end - counted)) : xstrdup(counted);
    if (!template)
        return xstrdup("unknown");
    bool has_type = strstr(template, "gemm_like_fp") || strstr(template, "yxio_b16_fp");
    return xstrndup(template, strlen(template) - (has_type ? strlen("_fp16") : 0));
}

static const char *kind_of(const OvLayer *layer)
{
    if (text_starts_with(layer->kernel, "fully_connected_gpu"))
        return "FULLY_CONNECTED";
    return strstr(layer->kernel, "conv") && !strstr(layer->kernel, "deconv") &&
                   !strstr(layer->kernel, "_bwd_") &&
                   macros_find(&layer->macros, "DILATION_SIZE_X") &&
                   macros_find(&layer->macros, "FILTER_SIZE_X")
               ? "CONVOLUTION"
               : NULL;
}

// A layer that writes an output directly is counted as that output.
static const char *node_type(const OvLayer *layer, const char *counted)
{
    const char *kind = kind_of(layer);
    if (!kind || (*counted && strcmp(counted, "Result") != 0))
        return counted;
    return strcmp(kind, "CONVOLUTION") == 0 ? "Convolution" : "FullyConnected";
}

static OvCacheUse cache_use(const OvLayer *layer)
{
    if (strchr(layer->kernel, ':'))
        return OV_ONEDNN;
    if (!kind_of(layer) || !layer->input.rank || !layer->output.rank)
        return OV_OTHER_KIND;
    return text_ends_with(layer->input.type, "INT8") ? OV_INT8 : OV_READS_CACHE;
}

OvLayer openvino_layer_from_row(const cJSON *row, const OvLayer *earlier, size_t count)
{
    OvLayer layer = {
        .options = xstrdup(json_string(row, "options")),
        .global = xstrdup(json_string(row, "global")),
        .local = xstrdup(json_string(row, "local")),
        .launches = (int)(json_integer(row, "launches") & INT32_MAX),
        .time_us = json_number(row, "time_us"),
        .spread_us = json_number(row, "spread_us"),
    };
    const cJSON *macro;
    cJSON_ArrayForEach (macro, json_get(row, "macros"))
        if (cJSON_IsString(macro))
            strings_add(&layer.macros, macro->valuestring);
    layer.kernel = kernel_name(json_string(row, "kernel"), macros_find(&layer.macros, "TEMPLATE"));
    layer.name = xstrdup(*json_string(row, "name") ? json_string(row, "name") : layer.kernel);
    layer.type = xstrdup(node_type(&layer, json_string(row, "type")));
    layer.config = describe_config(&layer);
    layer.input = layer_key_tensor(&layer.macros, "INPUT0");
    layer.output = layer_key_tensor(&layer.macros, "OUTPUT");
    layer.cache_use = cache_use(&layer);
    if (layer.cache_use == OV_READS_CACHE) {
        layer.kind = kind_of(&layer);
        if (strcmp(layer.kind, "FULLY_CONNECTED") == 0)
            layer_key_undo_reorder(&layer, earlier, count);
        layer.key = layer_key_text(&layer);
        layer.hash = layer_key_hash(&layer);
    }
    return layer;
}

static const CacheEntry *find_at(const Cache *cache, CacheAddress address)
{
    const CacheEntry *entry = address.key ? cache_find(cache, address) : NULL;
    bool is_nameless = entry && entry->kernel && !*entry->kernel;
    return entry && !entry->section->repeated && !is_nameless ? entry : NULL;
}

Lookup openvino_lookup(const Cache *cache, const OvLayer *layer, int64_t units)
{
    char own[24];
    snprintf(own, sizeof own, "%" PRId64, units);
    const CacheAddress addresses[] = {{own, layer->kind, layer->key},
                                      {own, NULL, layer->hash},
                                      {FALLBACK_SECTION, layer->kind, layer->key},
                                      {FALLBACK_SECTION, NULL, layer->hash}};
    size_t count = COUNT_OF(addresses) / (strcmp(own, FALLBACK_SECTION) == 0 ? 2 : 1);
    Lookup lookup = {0};
    for (const CacheAddress *at = addresses; cache && at < addresses + count; at++) {
        LookupStep step = {"", at->kind, xstrdup(at->key), .entry = find_at(cache, *at)};
        snprintf(step.units, sizeof step.units, "%s", at->units);
        if (step.key)
            vector_push(&lookup.steps, step);
    }
    vector_each (step, &lookup.steps)
        if (step->entry && !lookup.winner)
            lookup.winner = step;
    return lookup;
}

const CacheEntry *openvino_find_entry(const Cache *cache, const OvLayer *layer, int64_t units)
{
    Lookup lookup = openvino_lookup(cache, layer, units);
    const CacheEntry *entry = lookup.winner ? lookup.winner->entry : NULL;
    lookup_free(&lookup);
    return entry;
}

void openvino_layer_set_entry(OvLayer *layer, const Cache *cache, int64_t units)
{
    const CacheEntry *entry = openvino_find_entry(cache, layer, units);
    if (!entry)
        return;
    // The plugin takes a file with a byte-order mark for an empty one.
    bool obeyed =
        entry->kernel && strcmp(entry->kernel, layer->kernel) == 0 && !cache_has_bom(cache);
    layer->entry =
        (OvEntry){obeyed ? OV_ENTRY_OBEYED : OV_ENTRY_IGNORED, xstrdup(entry->section->units),
                  !entry->section->kind, xstrdup(entry->kernel), entry->index};
}

void openvino_layer_free(OvLayer *layer)
{
    char *texts[] = {layer->name,        layer->type,   layer->kernel,      layer->config,
                     layer->options,     layer->global, layer->local,       layer->key,
                     layer->entry.units, layer->hash,   layer->entry.kernel};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    strings_free(&layer->macros);
}
