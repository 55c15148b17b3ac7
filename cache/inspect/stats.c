#include "cache/inspect/stats.h"

#include "cache/inspect/hash_set.h"
#include "cache/inspect/key_names.h"

#include <string.h>

typedef struct {
    EntryCounts *counts;
    Map positions;
    size_t last; // neighbours mostly count under the same name
} EntryCounter;

static void count_entry(EntryCounter *counter, const char *name, const CacheEntry *entry)
{
    EntryCounts *counts = counter->counts;
    bool same = counts->count && counts->items[counter->last].name == name;
    if (!same && !map_get(&counter->positions, name, &counter->last)) {
        map_set(&counter->positions, name, counter->last = counts->count);
        vector_push(counts, (EntryCount){name});
    }
    counts->items[counter->last].entries++;
    counts->items[counter->last].shadowed += entry->shadowed_by != NULL;
}

static int by_name(const void *a, const void *b)
{
    return strverscmp(((const EntryCount *)a)->name, ((const EntryCount *)b)->name);
}

static int by_entries(const void *a, const void *b)
{
    const EntryCount *left = a, *right = b;
    return left->entries == right->entries  ? by_name(a, b)
           : left->entries > right->entries ? -1
                                            : 1;
}

CacheStats cache_stats(const Cache *cache)
{
    SCOPED_WITH(hash_set_free) HashSet hashes = hash_set_of(cache);
    CacheStats stats = {(int64_t)cache_count(cache), .hashes = (int64_t)hashes.hashes.count};
    EntryCounter units = {&stats.by_units}, kinds = {&stats.by_kind}, kernels = {&stats.by_kernel};
    cache_each (entry, cache) {
        stats.shadowed += entry->shadowed_by != NULL;
        stats.conflicting += !entry->shadowed_by && cache_conflicting_duplicate(entry);
        stats.keys += entry->section->kind != NULL;
        stats.malformed += !entry->kernel;
        count_entry(&units, entry->section->units, entry);
        count_entry(&kinds, key_names_kind(NULL, entry), entry);
        count_entry(&kernels, entry->kernel ? entry->kernel : "", entry);
    }
    map_free(&units.positions);
    map_free(&kinds.positions);
    map_free(&kernels.positions);
    vector_sort(&stats.by_units, by_name);
    vector_sort(&stats.by_kind, by_entries);
    vector_sort(&stats.by_kernel, by_entries);
    return stats;
}

void cache_stats_free(CacheStats *stats)
{
    vector_free(&stats->by_units);
    vector_free(&stats->by_kind);
    vector_free(&stats->by_kernel);
}
