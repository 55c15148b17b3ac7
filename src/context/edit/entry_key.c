#include "context/edit/entry_key.h"

#include "base/number.h"
#include "cache/edit/layer_entry.h"
#include "context/problems.h"
#include "layer/identity.h"

#include <inttypes.h>
#include <string.h>

CacheAddress entry_key_address(const EntryKey *found)
{
    return (CacheAddress){found->units, found->kind, found->key};
}

void entry_key_free(EntryKey *found)
{
    free(found->units);
    free(found->kind);
    free(found->key);
}

static bool check_concrete(const Layer *layer, Error *error)
{
    return layer_is_concrete(layer) ||
           error_set(error, ERROR_INPUT,
                     "a layer with layout=any has an entry for each of its variants; give one, as "
                     "with layout=bfyx, or the spec that `explain` shows");
}

// A section with an odd name can only be named once it is there.
static char *section_name(const CacheEditor *editor, Error *error)
{
    const char *given = editor->units;
    for (size_t i = 0; given && i < cache_section_count(editor->cache); i++) {
        const char *name = cache_section(editor->cache, i)->units;
        if (name && strcmp(name, given) == 0)
            return xstrdup(given);
    }
    int64_t units;
    return context_units(editor->context, given, &units, error) ? xasprintf("%" PRId64, units)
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

static bool resolve_key(const CacheEditor *editor, const char *key, EntryKey *found, Error *error)
{
    const char *kind = editor->kind;
    const CacheEntry *entry = kind ? NULL : find_verbatim(editor->cache, found->units, key);
    if (entry)
        kind = entry->section->kind;
    found->has_layer = identity_parse_key(kind, key, &found->layer, error);
    if (found->has_layer && (kind || !entry))
        kind = identity_kind(&found->layer);
    found->kind = xstrdup(kind);
    found->key = xstrdup(key);
    if (entry || kind || cache_parse_number(key, NULL))
        return true;
    if (strchr(key, ';'))
        return error_prefix(error,
                            "the key can't be read (with --kind SECTION it is taken as it is)");
    return error_set(error, ERROR_INPUT,
                     "'%s' is not a hash: an unsigned 64-bit number without leading zeros", key);
}

static bool resolve_layer(const CacheEditor *editor, const char *argument, KeyPurpose purpose,
                          EntryKey *found, Error *error)
{
    if (!context_find_layer(editor->context, argument, &found->layer, NULL, error) ||
        !check_concrete(&found->layer, error))
        return false;
    found->by_layer = found->has_layer = true;
    SCOPED_WITH(layer_address_free)
    LayerAddress place = purpose == TO_REMOVE || purpose == TO_PIN
                             ? layer_address_of_entry(editor->cache, found->units, &found->layer)
                             : layer_address_to_set(editor->cache, found->units, &found->layer,
                                                    purpose == TO_SET_INTELS);
    found->kind = xstrdup(place.kind);
    found->key = xstrdup(place.key);
    if (!place.side_effect || purpose == TO_PIN || editor->allows_side_effects)
        return true;
    error_set(error, ERROR_INPUT, "%s", place.side_effect);
    return cache_editor_refuse(draft_path(editor->draft), error);
}

bool entry_key_resolve(const CacheEditor *editor, const char *argument, KeyPurpose purpose,
                       EntryKey *found, Error *error)
{
    *found = (EntryKey){section_name(editor, error)};
    if (!found->units)
        return false;
    const ProblemSet *problems = context_problems(editor->context);
    size_t row;
    if (problems && (purpose == TO_REMOVE || purpose == TO_PIN) &&
        strings_contain(&problems->names, argument) &&
        rows_find(&problems->names, argument, &row, error)) {
        found->kind = xstrdup(PROBLEM_SECTION);
        found->key = xstrdup(problems->rows.items[row]->key);
        return true;
    }
    bool is_key = !argument[strspn(argument, "0123456789")] || strchr(argument, ';') ||
                  editor->kind || find_verbatim(editor->cache, found->units, argument);
    return is_key ? resolve_key(editor, argument, found, error)
                  : resolve_layer(editor, argument, purpose, found, error);
}

// "3,7-9"
static bool mark_rows(const char *rows, size_t count, bool *marked, Error *error)
{
    SCOPED_STRINGS Strings ranges = strings_split(rows, ",");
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
    return ok || error_prefix(error, "--rows");
}

static bool mark_argument(const CacheEditor *editor, const char *argument, KeyPurpose purpose,
                          bool *marked, Strings *notes, Error *error)
{
    SCOPED_WITH(entry_key_free) EntryKey found = {0};
    if (!entry_key_resolve(editor, argument, purpose, &found, error))
        return false;
    const CacheEntry *entry = cache_find(editor->cache, entry_key_address(&found));
    if (!entry)
        strings_printf(notes, "Section %s has no entry for %s.", found.units, argument);
    for (; entry; entry = purpose == TO_REMOVE ? entry->next_duplicate : NULL)
        marked[cache_position(editor->cache, entry)] = true;
    return true;
}

bool entry_key_select(const CacheEditor *editor, const char *rows, const Strings *keys,
                      KeyPurpose purpose, CacheEntries *entries, Strings *notes, Error *error)
{
    size_t count = cache_count(editor->cache);
    SCOPED bool *marked = xcalloc(count + 1, sizeof *marked);
    bool ok = !rows || mark_rows(rows, count, marked, error);
    vector_each (argument, keys)
        ok = ok && mark_argument(editor, *argument, purpose, marked, notes, error);
    for (size_t i = 0; ok && i < count; i++)
        if (marked[i])
            vector_push(entries, cache_entry(editor->cache, i));
    return ok;
}
