#include "cache/glossary.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/map.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

// The file has this line, and then one for each name: the hash, a tab and the layer.
static const char heading[] = "tunescope names 1";

// Checking tens of thousands of names takes most of a second, so each waits until it is asked for.
typedef struct {
    uint64_t hash;
    bool used;
    const char *unchecked; // a spec in the text of a file
    KeyName *name;
} HashSlot;

struct Glossary {
    pthread_mutex_t lock;
    HashSlot *slots;
    size_t used, capacity;
    size_t hashes;
    Strings file_texts;
    Map keys;                 // to positions in `parsed`
    VECTOR(KeyName *) parsed; // NULL for a malformed key
};

// Takes over `spec`.
static KeyName *name_new(const Layer *layer, char *spec, Spelling spelling)
{
    const Tensor *input = &layer->inputs[0];
    KeyName *name = xmalloc(sizeof *name);
    const Window *window = &layer->window;
    *name = (KeyName){spec,
                      spelling,
                      layer->kind,
                      input->type,
                      input->layout,
                      {[SHAPE_OUT] = layer->output.size[AXIS_F],
                       window->size.y,
                       window->size.x,
                       window->stride.y,
                       window->stride.x,
                       window->dilation.y,
                       window->dilation.x,
                       window->pad_before.y,
                       window->pad_before.x,
                       layer_total_groups(layer)}};
    memcpy(&name->shape[SHAPE_IN], input->size, sizeof input->size);
    return name;
}

static void name_free(KeyName *name)
{
    if (name)
        free(name->spec);
    free(name);
}

// The hash's slot, or the empty one where it belongs.
static HashSlot *find_slot(const Glossary *glossary, uint64_t hash)
{
    size_t mask = glossary->capacity - 1;
    for (size_t i = (hash ^ hash >> 32) & mask;; i = (i + 1) & mask)
        if (!glossary->slots[i].used || glossary->slots[i].hash == hash)
            return &glossary->slots[i];
}

static void grow(Glossary *glossary)
{
    Glossary old = *glossary;
    glossary->capacity = old.capacity ? 2 * old.capacity : 16;
    glossary->slots = xcalloc(glossary->capacity, sizeof *glossary->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *find_slot(glossary, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

// With the lock held.
static HashSlot *claim_slot(Glossary *glossary, uint64_t hash)
{
    if (2 * glossary->used >= glossary->capacity)
        grow(glossary);
    HashSlot *slot = find_slot(glossary, hash);
    glossary->used += !slot->used;
    slot->hash = hash;
    slot->used = true;
    return slot;
}

// Takes over the name, or with NULL gives up on the unchecked one. Returns the name that stands.
static const KeyName *settle_name(Glossary *glossary, uint64_t hash, KeyName *name)
{
    pthread_mutex_lock(&glossary->lock);
    HashSlot *slot = claim_slot(glossary, hash);
    glossary->hashes += name && !slot->name && !slot->unchecked;
    slot->unchecked = NULL;
    if (slot->name)
        name_free(name);
    else
        slot->name = name;
    name = slot->name;
    pthread_mutex_unlock(&glossary->lock);
    return name;
}

static HashSlot peek_slot(Glossary *glossary, uint64_t hash)
{
    pthread_mutex_lock(&glossary->lock);
    HashSlot slot = *find_slot(glossary, hash);
    pthread_mutex_unlock(&glossary->lock);
    return slot;
}

Glossary *glossary_new(void)
{
    Glossary *glossary = xcalloc(1, sizeof *glossary);
    pthread_mutex_init(&glossary->lock, NULL);
    grow(glossary);
    return glossary;
}

void glossary_free(Glossary *glossary)
{
    if (!glossary)
        return;
    for (size_t i = 0; i < glossary->capacity; i++)
        name_free(glossary->slots[i].name);
    free(glossary->slots);
    vector_each (name, &glossary->parsed)
        name_free(*name);
    vector_free(&glossary->parsed);
    map_free(&glossary->keys);
    strings_free(&glossary->file_texts);
    pthread_mutex_destroy(&glossary->lock);
    free(glossary);
}

size_t glossary_count(Glossary *glossary)
{
    pthread_mutex_lock(&glossary->lock);
    size_t count = glossary->hashes;
    pthread_mutex_unlock(&glossary->lock);
    return count;
}

char *glossary_params(const Layer *layer, Spelling spelling)
{
    return spelling == SPELLING_OLD_GROUPS ? identity_old_params(layer) : identity_params(layer);
}

uint64_t glossary_hash(const Layer *layer, Spelling spelling)
{
    char *params = glossary_params(layer, spelling);
    uint64_t hash = params ? hash_string(HASH_START, params) : 0;
    free(params);
    return hash;
}

// A spec that doesn't hash to its key is only a name lost, which decoding can find again.
static KeyName *checked_name(uint64_t hash, const char *spec)
{
    Layer layer;
    Error ignored;
    if (!spec_parse(spec, &layer, &ignored) || !layer_is_concrete(&layer))
        return NULL;
    if (hash == identity_hash(&layer))
        return name_new(&layer, xstrdup(spec), SPELLING_CURRENT);
    if (hash && hash == glossary_hash(&layer, SPELLING_OLD_GROUPS))
        return name_new(&layer, xstrdup(spec), SPELLING_OLD_GROUPS);
    return NULL;
}

const KeyName *glossary_hash_name(Glossary *glossary, uint64_t hash)
{
    HashSlot slot = peek_slot(glossary, hash);
    return slot.unchecked ? settle_name(glossary, hash, checked_name(hash, slot.unchecked))
                          : slot.name;
}

bool glossary_mentions(Glossary *glossary, uint64_t hash)
{
    HashSlot slot = peek_slot(glossary, hash);
    return slot.name || slot.unchecked;
}

static const KeyName *key_name(Glossary *glossary, const char *kind, const char *key)
{
    char *whole = xasprintf("%s\n%s", kind, key);
    pthread_mutex_lock(&glossary->lock);
    size_t position = glossary->parsed.count;
    if (!map_get(&glossary->keys, whole, &position)) {
        Layer layer;
        Error ignored;
        bool ok = identity_parse_key(kind, key, &layer, &ignored);
        vector_push(&glossary->parsed,
                    ok ? name_new(&layer, spec_format(&layer), SPELLING_CURRENT) : NULL);
        map_set(&glossary->keys, whole, position);
    }
    const KeyName *name = glossary->parsed.items[position];
    pthread_mutex_unlock(&glossary->lock);
    free(whole);
    return name;
}

const KeyName *glossary_name(Glossary *glossary, CacheAddress address)
{
    if (address.kind)
        return key_name(glossary, address.kind, address.key);
    uint64_t hash;
    return cache_parse_number(address.key, &hash) ? glossary_hash_name(glossary, hash) : NULL;
}

const char *glossary_kind(Glossary *glossary, const CacheEntry *entry)
{
    static const struct {
        const char *prefix, *kind;
    } intel_kernels[] = {
        {"convolution_", "CONVOLUTION"},
        {"fully_connected_", "FULLY_CONNECTED"},
        {"fused_conv_", "CONVOLUTION"},
    };
    if (entry->section->kind)
        return entry->section->kind;
    for (size_t i = 0; entry->kernel && i < COUNT_OF(intel_kernels); i++)
        if (text_starts_with(entry->kernel, intel_kernels[i].prefix))
            return intel_kernels[i].kind;
    const KeyName *name = glossary ? glossary_name(glossary, cache_address(entry)) : NULL;
    return name ? identity_kind(&(Layer){.kind = name->kind}) : "";
}

bool glossary_add(Glossary *glossary, const Layer *layer, Spelling spelling)
{
    uint64_t hash = glossary_hash(layer, spelling);
    if (glossary_hash_name(glossary, hash))
        return false;
    KeyName *name = name_new(layer, spec_format(layer), spelling);
    uintptr_t offered = (uintptr_t)name;
    return (uintptr_t)settle_name(glossary, hash, name) == offered;
}

static void add_line(Glossary *glossary, char *line)
{
    uint64_t hash;
    if (!cache_parse_number(strsep(&line, "\t"), &hash) || !line)
        return;
    pthread_mutex_lock(&glossary->lock);
    HashSlot *slot = claim_slot(glossary, hash);
    if (!slot->name && !slot->unchecked) {
        slot->unchecked = line;
        glossary->hashes++;
    }
    pthread_mutex_unlock(&glossary->lock);
}

bool glossary_load(Glossary *glossary, const char *path, Error *error)
{
    if (!file_exists(path))
        return true;
    char *text = file_read_text(path, 1024 * MEBIBYTE, error), *rest;
    if (!text)
        return false;
    const char *first = strtok_r(text, "\r\n", &rest);
    bool ok =
        !first || strcmp(first, heading) == 0 ||
        error_set(error, ERROR_INPUT, "%s doesn't start with '%s'; move it away", path, heading);
    for (char *line; ok && first && (line = strtok_r(NULL, "\r\n", &rest));)
        add_line(glossary, line);
    pthread_mutex_lock(&glossary->lock);
    vector_push(&glossary->file_texts, text);
    pthread_mutex_unlock(&glossary->lock);
    return ok;
}

static bool write_names(Glossary *glossary, const char *path, Error *error)
{
    Text text = {0};
    text_printf(&text, "%s\n", heading);
    pthread_mutex_lock(&glossary->lock);
    for (const HashSlot *slot = glossary->slots; slot < glossary->slots + glossary->capacity;
         slot++)
        if (slot->name || slot->unchecked)
            text_printf(&text, "%" PRIu64 "\t%s\n", slot->hash,
                        slot->name ? slot->name->spec : slot->unchecked);
    pthread_mutex_unlock(&glossary->lock);
    bool ok = file_write_atomic(path, text.data, text.length, error);
    text_free(&text);
    return ok;
}

bool glossary_save(Glossary *glossary, const char *path, Error *error)
{
    char *folder = file_folder_of(path);
    int lock = file_make_folders(folder, error) ? file_lock(path, error) : -1;
    free(folder);
    if (lock < 0)
        return false;
    bool ok = glossary_load(glossary, path, error) && write_names(glossary, path, error);
    close(lock);
    return ok;
}

void glossary_set_epilogue(Layer *layer, size_t form)
{
    static const Activation activations[EPILOGUE_ACTIVATIONS] = {
        {ACT_NONE},        {ACT_RELU},    {ACT_LEAKY}, {ACT_CLAMP, 0, 6},
        {ACT_LEAKY, 0.1f}, {ACT_SIGMOID}, {ACT_TANH},  {ACT_ELU, 1},
    };
    layer->activation = activations[form % EPILOGUE_ACTIVATIONS];
    layer->bias = form < EPILOGUE_ACTIVATIONS ? BIAS_PER_FEATURE : BIAS_NONE;
}
