#include "cache/decode/wanted_hashes.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "layer/spec.h"

#include <string.h>

enum { PREFILTER_BITS_PER_HASH = 64 };

// Saving and listing the names comes out of the budget too.
static const double seconds_per_name = 15e-6;

static void add_found(WantedHashes *wanted, const Layer *layer)
{
    pthread_mutex_lock(&wanted->lock);
    vector_push(&wanted->found, *layer);
    pthread_mutex_unlock(&wanted->lock);
}

// Without time to search there is no need to learn from a name, only to count it.
static void load_known_name(size_t number, void *context)
{
    WantedHashes *wanted = context;
    uint64_t hash = wanted->set.hashes.items[number];
    const KeyName *name = wanted_done(wanted) ? NULL : key_names_hash_name(wanted->key_names, hash);
    Layer layer;
    if (name && spec_parse(name->spec, &layer, IGNORE_ERROR))
        add_found(wanted, &layer);
    wanted->named += key_names_mentions(wanted->key_names, hash);
}

void wanted_init(WantedHashes *wanted, const Cache *cache, KeyNames *key_names, Task *task,
                 double deadline)
{
    *wanted = (WantedHashes){hash_set_of(cache), .key_names = key_names, .task = task,
                             .start = clock_now(), .deadline = deadline};
    pthread_mutex_init(&wanted->lock, NULL);
    size_t count = wanted->set.hashes.count;
    wanted->depthwise = xcalloc(count + 1, sizeof *wanted->depthwise);
    cache_each (entry, cache) {
        int64_t number = hash_set_find_entry(&wanted->set, entry);
        if (number != NOT_IN_SET && entry->kernel && strstr(entry->kernel, "depthwise"))
            wanted->depthwise[number] = true;
    }
    int bits = 16;
    while ((size_t)1 << bits < PREFILTER_BITS_PER_HASH * count)
        bits++;
    wanted->prefilter_shift = 64 - bits;
    parallel_for(count, load_known_name, wanted);
}

void wanted_free(WantedHashes *wanted)
{
    hash_set_free(&wanted->set);
    free(wanted->depthwise);
    free(wanted->prefilter);
    vector_free(&wanted->found);
    pthread_mutex_destroy(&wanted->lock);
}

bool wanted_done(WantedHashes *wanted)
{
    return wanted->named == wanted->set.hashes.count || task_cancelled(wanted->task) ||
           clock_now() + seconds_per_name * (double)wanted->named > wanted->deadline;
}

bool wanted_is_unnamed(const WantedHashes *wanted, uint64_t hash)
{
    return hash_set_find(&wanted->set, hash) != NOT_IN_SET &&
           !key_names_hash_name(wanted->key_names, hash);
}

// Today's text leaves out the groups, but the kernel may reveal them.
static Layer with_likely_groups(const WantedHashes *wanted, const Layer *layer, uint64_t hash)
{
    Layer grouped = *layer;
    int64_t features = layer->inputs[0].size[AXIS_F];
    if (layer->kind == KIND_CONV && layer_total_groups(layer) == 1 &&
        wanted->depthwise[hash_set_find(&wanted->set, hash)] &&
        layer->output.size[AXIS_F] % features == 0)
        grouped.groups = features;
    return grouped;
}

void wanted_try_layer(WantedHashes *wanted, const Layer *layer, KeyVariant key_variant)
{
    uint64_t hash = key_variant_hash(layer, key_variant);
    if (!hash || !wanted_is_unnamed(wanted, hash))
        return;
    Layer named = with_likely_groups(wanted, layer, hash);
    if (!key_names_add(wanted->key_names, &named, key_variant))
        return;
    wanted->named++;
    add_found(wanted, &named);
}

DecodedLayers wanted_take_found(WantedHashes *wanted)
{
    if (!wanted->prefilter || wanted->found.count) {
        free(wanted->prefilter);
        wanted->prefilter =
            xcalloc((UINT64_MAX >> wanted->prefilter_shift) / 64 + 1, sizeof *wanted->prefilter);
        vector_each (hash, &wanted->set.hashes) {
            uint64_t bit = *hash >> wanted->prefilter_shift;
            if (!key_names_hash_name(wanted->key_names, *hash))
                wanted->prefilter[bit / 64] |= UINT64_C(1) << bit % 64;
        }
    }
    DecodedLayers found = wanted->found;
    wanted->found = (DecodedLayers){0};
    return found;
}
