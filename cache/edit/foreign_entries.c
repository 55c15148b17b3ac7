#include "cache/edit/foreign_entries.h"

#include "cache/format/collisions.h"
#include "cache/format/lookup.h"
#include "cache/format/record.h"
#include "cache/inspect/diff.h"
#include "layer/identity.h"

bool foreign_is_intel_name(const char *kernel)
{
    static const char *const prefixes[] = {"convolution_gpu_", "fully_connected_gpu_",
                                           "fused_conv_eltwise_gpu_", "deconvolution_gpu_",
                                           "gen9_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(kernel, prefixes[i]))
            return true;
    return false;
}

static bool has_records(const Cache *cache, const CacheEntry *entry)
{
    SCOPED_JSON cJSON *value = entry->extended ? value_of(cache, entry) : NULL;
    return value_leading_record(value) != NULL;
}

bool foreign_entry(const Cache *cache, const CacheEntry *entry, const Strings *own)
{
    return own && entry->kernel &&
           (!entry->section->kind || foreign_is_intel_name(entry->kernel)) &&
           !strings_contain(own, entry->kernel) && !has_records(cache, entry);
}

// A kernel of ours that has Intel's name and indices means the same to Intel's programs.
static bool is_ours(const Cache *cache, const CacheEntry *entry, const Strings *own)
{
    return entry->kernel &&
           (has_records(cache, entry) || (!foreign_is_intel_name(entry->kernel) &&
                                          (!own || strings_contain(own, entry->kernel))));
}

bool foreign_cache(const Cache *cache, const Strings *own)
{
    int64_t lead = 0, count = (int64_t)cache_count(cache);
    for (int64_t i = 0; i < count && llabs(lead) <= count - i; i++) {
        const CacheEntry *entry = cache_entry(cache, (size_t)i);
        lead += foreign_entry(cache, entry, own) ? 1 : is_ours(cache, entry, own) ? -1 : 0;
    }
    return lead > 0;
}

const CacheEntry *foreign_behind_key(const Cache *cache, const char *units, const Layer *layer,
                                     const Strings *own)
{
    SCOPED HiddenEntries hidden = collision_hidden_by_key(cache, units, layer);
    vector_each (other, &hidden)
        if (foreign_entry(cache, other->entry, own))
            return other->entry;
    return NULL;
}

// Counts the section's entries that clDNN wouldn't find in `after` for a device with `units`. It
// makes no use of a kernel that it doesn't have.
static size_t count_cut_off(const Cache *before, const CacheSection *section, const Cache *after,
                            const char *units, const Strings *own)
{
    size_t count = 0;
    cache_each (entry, before)
        count += entry->section == section && lookup_cldnn_reads(before, entry) &&
                 foreign_entry(before, entry, own) && foreign_is_intel_name(entry->kernel) &&
                 !lookup_flat_entry(after, units, entry->key);
    return count;
}

static bool check_new_section(const Cache *before, const Cache *after, const char *units,
                              const Strings *own, Error *error)
{
    if (lookup_flat_section(before, units) || !cache_parse_number(units, NULL))
        return true;
    size_t count =
        count_cut_off(before, lookup_flat_section(before, FALLBACK_SECTION), after, units, own);
    return !count ||
           error_set(error, ERROR_INPUT,
                     "a new section %s would cut clDNN off from %zu entr%s of section 24, which "
                     "such a device uses now; `cache copy --from 24 --to %s` first keeps them",
                     units, count, count == 1 ? "y" : "ies", units);
}

bool foreign_check_section(const Cache *cache, const char *units, const Strings *own, Error *error)
{
    return cache_format(cache) != FORMAT_FLAT || check_new_section(cache, cache, units, own, error);
}

bool foreign_check_sections(const Cache *before, const Cache *after, const Strings *own,
                            Error *error)
{
    bool loses_format = cache_format(after) == FORMAT_VERSIONED && cache_count(after);
    for (size_t i = 0; loses_format && i < cache_count(before); i++) {
        const CacheEntry *entry = cache_entry(before, i);
        if (lookup_cldnn_reads(before, entry) && foreign_entry(before, entry, own) &&
            cache_find(after, cache_address(entry)))
            return error_set(error, ERROR_INPUT,
                             "it would become a versioned file, which clDNN can't read; a merge "
                             "keeps the flat sections when this file comes first");
    }
    SCOPED_STRINGS Strings flat = lookup_flat_names(after);
    vector_each (units, &flat)
        if (!check_new_section(before, after, *units, own, error))
            return false;
    return true;
}

// Someone else's entry that the difference's new value replaces or hides, or NULL.
static const CacheEntry *displaced_by(const Cache *before, const Difference *difference,
                                      const Strings *own)
{
    const CacheEntry *entry = difference->after, *old = difference->before;
    Layer layer;
    if (!old && !entry->section->kind)
        old = cache_find(before, (CacheAddress){FALLBACK_SECTION, NULL, entry->key});
    else if (!old && identity_parse_key(entry->section->kind, entry->key, &layer, IGNORE_ERROR))
        return foreign_behind_key(before, entry->section->units, &layer, own);
    return old && foreign_entry(before, old, own) ? old : NULL;
}

static bool same_choice(const CacheEntry *a, const CacheEntry *b)
{
    return a && text_equal(a->kernel, b->kernel) && a->index == b->index;
}

static bool check_kernels(const Cache *before, const Cache *after, const Strings *own, bool may_add,
                          Error *error)
{
    SCOPED Differences differences = diff_caches(before, after);
    bool any_foreign = false;
    for (size_t i = 0; !any_foreign && i < cache_count(before); i++)
        any_foreign = foreign_entry(before, cache_entry(before, i), own);
    for (size_t i = 0; any_foreign && i < differences.count; i++) {
        const Difference *difference = &differences.items[i];
        const CacheEntry *entry = difference->after;
        if (!entry || !is_ours(after, entry, own) || same_choice(difference->before, entry))
            continue;
        const CacheEntry *displaced = displaced_by(before, difference, own);
        if (displaced)
            return error_set(error, ERROR_INPUT,
                             "tunescope's %s would take the place of %s %ld, which clDNN or "
                             "OpenVINO finds in section %s",
                             entry->kernel, displaced->kernel, (long)displaced->index,
                             displaced->section->units);
        if (!may_add && foreign_cache(before, own))
            return error_set(
                error, ERROR_INPUT,
                "it is clDNN's or OpenVINO's cache, and they don't have tunescope's %s",
                entry->kernel);
        may_add = true;
    }
    return true;
}

bool foreign_check_change(const Cache *before, const Cache *after, const Strings *own, Error *error)
{
    return check_kernels(before, after, own, false, error) &&
           foreign_check_sections(before, after, own, error);
}

bool foreign_check_carried(const Cache *source, const Cache *merged, const Strings *own,
                           Error *error)
{
    return check_kernels(source, merged, own, true, error);
}
