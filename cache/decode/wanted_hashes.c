#include "cache/decode/wanted_hashes.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "layer/spec.h"

#include <string.h>

enum { SIEVE_BITS_PER_HASH = 64 };

// Saving and listing the names comes out of the budget too.
static const double seconds_per_name = 15e-6;

static void add_found(Targets *targets, const Layer *layer)
{
    pthread_mutex_lock(&targets->lock);
    vector_push(&targets->found, *layer);
    pthread_mutex_unlock(&targets->lock);
}

// Without time to search there is no need to learn from a name, only to count it.
static void recall_name(size_t number, void *context)
{
    Targets *targets = context;
    uint64_t hash = targets->set.hashes.items[number];
    const KeyName *name =
        targets_done(targets) ? NULL : glossary_hash_name(targets->glossary, hash);
    Layer layer;
    Error ignored;
    if (name && spec_parse(name->spec, &layer, &ignored))
        add_found(targets, &layer);
    targets->named += glossary_mentions(targets->glossary, hash);
}

void targets_init(Targets *targets, const Cache *cache, Glossary *glossary, Task *task,
                  double deadline)
{
    *targets = (Targets){hash_set_of(cache), .glossary = glossary, .task = task,
                         .start = clock_now(), .deadline = deadline};
    pthread_mutex_init(&targets->lock, NULL);
    size_t count = targets->set.hashes.count;
    targets->depthwise = xcalloc(count + 1, sizeof *targets->depthwise);
    for (size_t i = 0; i < cache_count(cache); i++) {
        const CacheEntry *entry = cache_entry(cache, i);
        int64_t number = hash_set_find_entry(&targets->set, entry);
        if (number != NOT_IN_SET && entry->kernel && strstr(entry->kernel, "depthwise"))
            targets->depthwise[number] = true;
    }
    int bits = 16;
    while ((size_t)1 << bits < SIEVE_BITS_PER_HASH * count)
        bits++;
    targets->sieve_shift = 64 - bits;
    parallel_for(count, recall_name, targets);
}

void targets_free(Targets *targets)
{
    hash_set_free(&targets->set);
    free(targets->depthwise);
    free(targets->sieve);
    vector_free(&targets->found);
    pthread_mutex_destroy(&targets->lock);
}

bool targets_done(Targets *targets)
{
    return targets->named == targets->set.hashes.count || task_cancelled(targets->task) ||
           clock_now() + seconds_per_name * (double)targets->named > targets->deadline;
}

bool targets_want(const Targets *targets, uint64_t hash)
{
    return hash_set_find(&targets->set, hash) != NOT_IN_SET &&
           !glossary_hash_name(targets->glossary, hash);
}

// Today's text leaves out the groups, but the kernel may give them away.
static Layer with_likely_groups(const Targets *targets, const Layer *layer, uint64_t hash)
{
    Layer grouped = *layer;
    int64_t features = layer->inputs[0].size[AXIS_F];
    if (layer->kind == KIND_CONV && layer_total_groups(layer) == 1 &&
        targets->depthwise[hash_set_find(&targets->set, hash)] &&
        layer->output.size[AXIS_F] % features == 0)
        grouped.groups = features;
    return grouped;
}

void targets_offer(Targets *targets, const Layer *layer, Spelling spelling)
{
    uint64_t hash = spelling_hash(layer, spelling);
    if (!hash || !targets_want(targets, hash))
        return;
    Layer named = with_likely_groups(targets, layer, hash);
    if (!glossary_add(targets->glossary, &named, spelling))
        return;
    targets->named++;
    add_found(targets, &named);
}

Layers targets_take_found(Targets *targets)
{
    if (!targets->sieve || targets->found.count) {
        free(targets->sieve);
        targets->sieve =
            xcalloc((UINT64_MAX >> targets->sieve_shift) / 64 + 1, sizeof *targets->sieve);
        vector_each (hash, &targets->set.hashes) {
            uint64_t bit = *hash >> targets->sieve_shift;
            if (!glossary_hash_name(targets->glossary, *hash))
                targets->sieve[bit / 64] |= UINT64_C(1) << bit % 64;
        }
    }
    Layers found = targets->found;
    targets->found = (Layers){0};
    return found;
}
