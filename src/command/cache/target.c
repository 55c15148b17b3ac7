#include "command/cache/target.h"

#include "base/number.h"
#include "cache/edit/layer_entry.h"
#include "command/workspace.h"
#include "layer/identity.h"

#include <inttypes.h>
#include <string.h>

CacheAddress target_address(const Target *target)
{
    return (CacheAddress){target->units, target->kind, target->key};
}

void target_free(Target *target)
{
    free(target->units);
    free(target->kind);
    free(target->key);
}

static bool check_concrete(const Layer *layer, Error *error)
{
    return layer_is_concrete(layer) ||
           error_set(error, ERROR_INPUT,
                     "a layer with layout=any has an entry for each of its variants; give one, as "
                     "with layout=bfyx, or the spec that `explain` shows");
}

// A section with an odd name can only be named once it is there.
static char *section_name(const Editing *editing, Error *error)
{
    const char *given = invocation_value(editing->invocation, "units");
    for (size_t i = 0; given && i < cache_section_count(editing->cache); i++) {
        const char *name = cache_section(editing->cache, i)->units;
        if (name && strcmp(name, given) == 0)
            return xstrdup(given);
    }
    int64_t units;
    return editing_units(editing->workspace, editing->invocation, &units, error)
               ? xasprintf("%" PRId64, units)
               : NULL;
}

// So that a malformed key, too, can be named.
static const CacheEntry *find_verbatim(const Cache *cache, const char *units, const char *key)
{
    const CacheEntry *entry = cache_find(cache, (CacheAddress){units, NULL, key});
    for (size_t i = 0; !entry && i < cache_section_count(cache); i++)
        if (cache_section(cache, i)->kind)
            entry = cache_find(cache, (CacheAddress){units, cache_section(cache, i)->kind, key});
    return entry;
}

static bool resolve_key(const Editing *editing, const char *key, Target *target, Error *error)
{
    const char *kind = invocation_value(editing->invocation, "kind");
    const CacheEntry *entry = kind ? NULL : find_verbatim(editing->cache, target->units, key);
    if (entry)
        kind = entry->section->kind;
    target->has_layer = identity_parse_key(kind, key, &target->layer, error);
    if (target->has_layer && (kind || !entry))
        kind = identity_kind(&target->layer);
    target->kind = xstrdup(kind);
    target->key = xstrdup(key);
    if (entry || kind || cache_parse_number(key, NULL))
        return true;
    if (strchr(key, ';'))
        return error_prefix(error,
                            "the key can't be read (with --kind SECTION it is taken as it is)");
    return error_set(error, ERROR_INPUT,
                     "'%s' is not a hash: an unsigned 64-bit number without leading zeros", key);
}

static bool resolve_layer(const Editing *editing, const char *argument, Purpose purpose,
                          Target *target, Error *error)
{
    if (!context_find_layer(editing->workspace->context, argument, &target->layer, NULL, error) ||
        !check_concrete(&target->layer, error))
        return false;
    target->by_layer = target->has_layer = true;
    LayerAddress place = purpose == TO_REMOVE || purpose == TO_PIN
                             ? layer_address_of_entry(editing->cache, target->units, &target->layer)
                             : layer_address_to_set(editing->cache, target->units, &target->layer,
                                                    purpose == TO_SET_INTELS);
    target->kind = xstrdup(place.kind);
    target->key = xstrdup(place.key);
    bool ok = !place.side_effect || purpose == TO_PIN ||
              invocation_has(editing->invocation, SIDE_EFFECTS);
    if (!ok) {
        error_set(error, ERROR_INPUT, "%s", place.side_effect);
        editing_refuse(draft_path(editing->draft), error);
    }
    layer_address_free(&place);
    return ok;
}

bool target_resolve(const Editing *editing, const char *argument, Purpose purpose, Target *target,
                    Error *error)
{
    *target = (Target){section_name(editing, error)};
    if (!target->units)
        return false;
    bool is_key = !argument[strspn(argument, "0123456789")] || strchr(argument, ';') ||
                  invocation_has(editing->invocation, "kind") ||
                  find_verbatim(editing->cache, target->units, argument);
    bool ok = is_key ? resolve_key(editing, argument, target, error)
                     : resolve_layer(editing, argument, purpose, target, error);
    if (!ok)
        target_free(target);
    return ok;
}

// "3,7-9"
static bool mark_rows(const char *rows, size_t count, bool *marked, Error *error)
{
    Strings ranges = strings_split(rows, ",");
    bool ok = true;
    vector_each (range, &ranges) {
        char *rest = *range;
        const char *start = strsep(&rest, "-");
        int64_t first = 1, last = 0;
        ok = ok && number_parse_integer(start, 1, (int64_t)count, &first, error) &&
             number_parse_integer(rest ? rest : start, first, (int64_t)count, &last, error);
        for (int64_t row = first; row <= last; row++)
            marked[row - 1] = true;
    }
    strings_free(&ranges);
    return ok || error_prefix(error, "--rows");
}

static bool mark_argument(const Editing *editing, const char *argument, Purpose purpose,
                          bool *marked, Error *error)
{
    Target target;
    if (!target_resolve(editing, argument, purpose, &target, error))
        return false;
    const CacheEntry *entry = cache_find(editing->cache, target_address(&target));
    if (!entry)
        outcome_note(editing->outcome, "Section %s has no entry for %s.", target.units, argument);
    for (; entry; entry = purpose == TO_REMOVE ? entry->next_duplicate : NULL)
        marked[cache_position(editing->cache, entry)] = true;
    target_free(&target);
    return true;
}

bool target_entries(const Editing *editing, const Strings *keys, Purpose purpose,
                    CacheEntries *entries, Error *error)
{
    const Invocation *invocation = editing->invocation;
    const char *rows = invocation_value(invocation, "rows");
    if (!rows && !keys->count)
        return error_set(error, ERROR_USAGE, "%s needs a KEY or --rows", invocation->command->name);
    size_t count = cache_count(editing->cache);
    bool *marked = xcalloc(count + 1, sizeof *marked);
    bool ok = !rows || mark_rows(rows, count, marked, error);
    vector_each (argument, keys)
        ok = ok && mark_argument(editing, *argument, purpose, marked, error);
    for (size_t i = 0; ok && i < count; i++)
        if (marked[i])
            vector_push(entries, cache_entry(editing->cache, i));
    free(marked);
    return ok;
}
