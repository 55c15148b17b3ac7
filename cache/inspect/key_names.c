#include "cache/inspect/key_names.h"

#include "base/file.h"
#include "base/lock.h"
#include "base/map.h"
#include "layer/identity.h"
#include "layer/spec.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

// The file has this line, and then one for each name: the hash, a tab and the layer.
static const char heading[] = "tunescope names 1";

// Checking tens of thousands of names takes most of a second, so each waits until it is asked for.
typedef struct {
    uint64_t hash;
    const char *unchecked; // a spec in the text of a file
    KeyName *name;
} HashName;

struct KeyNames {
    pthread_mutex_t lock;
    Map hashes; // to positions in `hashed`
    VECTOR(HashName) hashed;
    Strings file_texts;
    Map keys;                 // to positions in `parsed`
    VECTOR(KeyName *) parsed; // NULL for a malformed key
};

static KeyName *name_new(const Layer *layer, KeyVariant key_variant)
{
    const Tensor *input = &layer->inputs[0];
    KeyName *name = xmalloc(sizeof *name);
    const Window *window = &layer->window;
    *name = (KeyName){spec_format(layer),
                      key_variant,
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

// With the lock held.
static HashName *find_or_add_hash(KeyNames *key_names, uint64_t hash)
{
    size_t position = key_names->hashed.count;
    if (map_add_integer(&key_names->hashes, hash, &position))
        vector_push(&key_names->hashed, (HashName){hash});
    return &key_names->hashed.items[position];
}

// Takes over the name, or with NULL gives up on the unchecked one. Returns false when another
// thread's name came first.
static bool set_name(KeyNames *key_names, uint64_t hash, KeyName *name)
{
    pthread_mutex_lock(&key_names->lock);
    HashName *known = find_or_add_hash(key_names, hash);
    known->unchecked = NULL;
    bool first = !known->name;
    if (first)
        known->name = name;
    else
        name_free(name);
    pthread_mutex_unlock(&key_names->lock);
    return first;
}

static HashName peek_hash(KeyNames *key_names, uint64_t hash)
{
    pthread_mutex_lock(&key_names->lock);
    size_t position;
    HashName known = map_get_integer(&key_names->hashes, hash, &position)
                         ? key_names->hashed.items[position]
                         : (HashName){hash};
    pthread_mutex_unlock(&key_names->lock);
    return known;
}

KeyNames *key_names_new(void)
{
    KeyNames *key_names = xcalloc(1, sizeof *key_names);
    pthread_mutex_init(&key_names->lock, NULL);
    return key_names;
}

void key_names_free(KeyNames *key_names)
{
    if (!key_names)
        return;
    vector_each (known, &key_names->hashed)
        name_free(known->name);
    vector_free(&key_names->hashed);
    map_free(&key_names->hashes);
    vector_each (name, &key_names->parsed)
        name_free(*name);
    vector_free(&key_names->parsed);
    map_free(&key_names->keys);
    strings_free(&key_names->file_texts);
    pthread_mutex_destroy(&key_names->lock);
    free(key_names);
}

// A spec that doesn't hash to its key is only a name lost, which decoding can find again.
static KeyName *checked_name(uint64_t hash, const char *spec)
{
    Layer layer;
    if (!spec_parse(spec, &layer, IGNORE_ERROR) || !layer_is_concrete(&layer))
        return NULL;
    if (hash == identity_hash(&layer))
        return name_new(&layer, KEY_VARIANT_CURRENT);
    if (hash && hash == key_variant_hash(&layer, KEY_VARIANT_OLD_GROUPS))
        return name_new(&layer, KEY_VARIANT_OLD_GROUPS);
    return NULL;
}

const KeyName *key_names_hash_name(KeyNames *key_names, uint64_t hash)
{
    HashName known = peek_hash(key_names, hash);
    if (!known.unchecked)
        return known.name;
    set_name(key_names, hash, checked_name(hash, known.unchecked));
    return peek_hash(key_names, hash).name;
}

bool key_names_mentions(KeyNames *key_names, uint64_t hash)
{
    HashName known = peek_hash(key_names, hash);
    return known.name || known.unchecked;
}

static const KeyName *key_name(KeyNames *key_names, const char *kind, const char *key)
{
    SCOPED char *whole = xasprintf("%s\n%s", kind, key);
    pthread_mutex_lock(&key_names->lock);
    size_t position = key_names->parsed.count;
    if (map_add(&key_names->keys, whole, &position)) {
        Layer layer;
        bool ok = identity_parse_key(kind, key, &layer, IGNORE_ERROR);
        vector_push(&key_names->parsed, ok ? name_new(&layer, KEY_VARIANT_CURRENT) : NULL);
    }
    const KeyName *name = key_names->parsed.items[position];
    pthread_mutex_unlock(&key_names->lock);
    return name;
}

const KeyName *key_names_name(KeyNames *key_names, CacheAddress address)
{
    if (address.kind)
        return key_name(key_names, address.kind, address.key);
    uint64_t hash;
    return cache_parse_number(address.key, &hash) ? key_names_hash_name(key_names, hash) : NULL;
}

const char *key_names_kind(KeyNames *key_names, const CacheEntry *entry)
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
    const KeyName *name = key_names ? key_names_name(key_names, cache_address(entry)) : NULL;
    return name ? identity_kind(&(Layer){.kind = name->kind}) : "";
}

bool key_names_add(KeyNames *key_names, const Layer *layer, KeyVariant key_variant)
{
    uint64_t hash = key_variant_hash(layer, key_variant);
    return !key_names_hash_name(key_names, hash) &&
           set_name(key_names, hash, name_new(layer, key_variant));
}

static void add_line(KeyNames *key_names, char *line)
{
    uint64_t hash;
    if (!cache_parse_number(strsep(&line, "\t"), &hash) || !line)
        return;
    pthread_mutex_lock(&key_names->lock);
    HashName *known = find_or_add_hash(key_names, hash);
    if (!known->name && !known->unchecked)
        known->unchecked = line;
    pthread_mutex_unlock(&key_names->lock);
}

bool key_names_load(KeyNames *key_names, const char *path, Error *error)
{
    if (!file_exists(path))
        return true;
    char *text = file_read_text(path, MOST_CACHE_BYTES, error), *rest;
    if (!text)
        return false;
    char *first = strtok_r(text, "\r\n", &rest);
    bool ok =
        !first || strcmp(text_trim(first), heading) == 0 ||
        error_set(error, ERROR_INPUT, "%s doesn't start with '%s'; move it away", path, heading);
    for (char *line; ok && first && (line = strtok_r(NULL, "\r\n", &rest));)
        add_line(key_names, line);
    pthread_mutex_lock(&key_names->lock);
    vector_push(&key_names->file_texts, text);
    pthread_mutex_unlock(&key_names->lock);
    return ok;
}

static bool write_names(KeyNames *key_names, const char *path, Error *error)
{
    SCOPED Text text = {0};
    text_printf(&text, "%s\n", heading);
    pthread_mutex_lock(&key_names->lock);
    vector_each (known, &key_names->hashed)
        if (known->name || known->unchecked)
            text_printf(&text, "%" PRIu64 "\t%s\n", known->hash,
                        known->name ? known->name->spec : known->unchecked);
    pthread_mutex_unlock(&key_names->lock);
    return file_write_atomic(path, text.data, text.length, error);
}

bool key_names_save(KeyNames *key_names, const char *path, Error *error)
{
    SCOPED char *folder = file_folder_of(path);
    int lock = file_make_folders(folder, error) ? file_lock(path, error) : -1;
    if (lock < 0)
        return false;
    bool ok = key_names_load(key_names, path, error) && write_names(key_names, path, error);
    file_unlock(lock, path);
    return ok;
}
