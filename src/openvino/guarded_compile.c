// Compiling in spite of the entries that crash the plugin, and finding which those are.
#include "openvino/check_entries.h"

#include "cache/edit/edit.h"

#include <string.h>

static bool has_entry(const CacheEntries *entries, const CacheEntry *entry)
{
    vector_each (other, entries)
        if (*other == entry)
            return true;
    return false;
}

bool openvino_entry_crashes(const OvGuardedCompile *guarded, const CacheEntry *entry)
{
    return has_entry(&guarded->crashing, entry);
}

// The plugin takes the first element for a name without a check. With a string there, as an
// object's first name is, or in place of the array, it only misreads the rest.
static bool is_fatal_form(const Cache *cache, const CacheEntry *entry)
{
    SCOPED char *value = cache_value(cache, entry);
    return !entry->kernel && !text_starts_with(value, "[\"") && !text_starts_with(value, "{\"") &&
           *value != '"';
}

// An unknown kernel ends the lookup where the entry did, and leaves the default.
static OvCompiled *compile_without(OvRequest request, const CacheEntries *crashing,
                                   const Wait *wait, Error *error)
{
    Edit *edit = edit_begin(request.cache);
    for (size_t i = 0; i < cache_count(request.cache); i++) {
        const CacheEntry *entry = cache_entry(request.cache, i);
        if (!entry->kernel || has_entry(crashing, entry))
            edit_replace(edit, entry, "[\"none\",-1]");
    }
    SCOPED_CACHE Cache *cache = edit_finish(edit);
    request.cache = cache;
    return openvino_compile(&request, wait, error);
}

static bool may_be_the_caches_fault(const Error *error)
{
    return error->code == ERROR_DEVICE || error->code == ERROR_INPUT;
}

// Halves the entries until those that fail alone are left.
static bool find_crashing(OvRequest request, const CacheEntry **entries, size_t count,
                          const Wait *wait, CacheEntries *crashing, Error *error)
{
    SCOPED_CACHE Cache *empty = cache_from_string("", "", error);
    Edit *edit = edit_begin(empty);
    for (size_t i = 0; i < count; i++)
        edit_copy(edit, cache_address(entries[i]), request.cache, entries[i]);
    SCOPED_CACHE Cache *cache = edit_finish(edit);
    OvRequest trial = request;
    trial.cache = cache;
    OvCompiled *compiled = count ? openvino_compile(&trial, wait, error) : NULL;
    bool passes = compiled || !count;
    openvino_compiled_free(compiled);
    if (passes || !may_be_the_caches_fault(error))
        return passes;
    if (count == 1)
        vector_push(crashing, *entries);
    return count == 1 ||
           (find_crashing(request, entries, count / 2, wait, crashing, error) &&
            find_crashing(request, entries + count / 2, count - count / 2, wait, crashing, error));
}

static CacheEntries found_entries(const OvRequest *request, const OvCompiled *compiled)
{
    CacheEntries found = {0};
    vector_each (layer, &compiled->layers) {
        const CacheEntry *entry =
            openvino_find_entry(request->cache, layer, request->device->compute_units);
        if (entry && !has_entry(&found, entry))
            vector_push(&found, entry);
    }
    return found;
}

// No cache changes a key, so a compile with an empty one tells which entries are found.
static bool recover(const OvRequest *request, const Wait *wait, OvGuardedCompile *guarded,
                    Error *error)
{
    guarded->failure = xstrdup(error->message);
    OvRequest bare = *request;
    SCOPED_CACHE Cache *empty = openvino_cache_of(NULL, 0, request->device->compute_units);
    bare.cache = empty;
    if (!(guarded->compiled = openvino_compile(&bare, wait, error)))
        return false;
    SCOPED CacheEntries found = found_entries(request, guarded->compiled), well_formed = {0};
    vector_each (entry, &found)
        if ((*entry)->kernel)
            vector_push(&well_formed, *entry);
    if (!find_crashing(*request, well_formed.items, well_formed.count, wait, &guarded->crashing,
                       error))
        return false;
    OvCompiled *compiled = compile_without(*request, &guarded->crashing, wait, error);
    guarded->file_crashes = !compiled;
    if (!compiled)
        return may_be_the_caches_fault(error);
    openvino_compiled_free(guarded->compiled);
    guarded->compiled = compiled;
    return true;
}

bool openvino_compile_guarded(const OvRequest *request, const Wait *wait, OvGuardedCompile *guarded,
                              Error *error)
{
    *guarded = (OvGuardedCompile){compile_without(*request, &(CacheEntries){0}, wait, error)};
    if (!guarded->compiled &&
        (!may_be_the_caches_fault(error) || !recover(request, wait, guarded, error)))
        return false;
    SCOPED CacheEntries found = found_entries(request, guarded->compiled);
    vector_each (entry, &found)
        if (is_fatal_form(request->cache, *entry) && !cache_has_bom(request->cache))
            vector_push(&guarded->crashing, *entry);
    return true;
}

void openvino_guarded_free(OvGuardedCompile *guarded)
{
    openvino_compiled_free(guarded->compiled);
    vector_free(&guarded->crashing);
    free(guarded->failure);
    *guarded = (OvGuardedCompile){0};
}
