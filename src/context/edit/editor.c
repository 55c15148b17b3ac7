#include "context/edit/editor.h"

#include "base/number.h"
#include "cache/edit/foreign_entries.h"
#include "cache/format/lookup.h"

#include <string.h>

bool cache_editor_open(CacheEditor *editor, const char *path, Error *error)
{
    Context *context = editor->context;
    if (!context_cache_check(context, &editor->cache_check, error))
        return false;
    Draft *draft = path ? draft_open(path, false, error) : open_caches_draft(context, error);
    if (!draft)
        return false;
    editor->draft = path ? open_caches_make_current(context->caches, draft) : draft;
    editor->cache = draft_cache(editor->draft);
    return true;
}

Edit *cache_editor_begin(const CacheEditor *editor)
{
    Edit *edit = edit_begin(editor->cache);
    edit_keep_flat(edit, lookup_flat_names(editor->cache));
    return edit;
}

bool cache_editor_refuse(const char *path, Error *error)
{
    Error cause = *error;
    return error_set(error, cause.code,
                     "this would change what %s means: %s; --" SIDE_EFFECTS " does it all the same",
                     path, cause.message);
}

bool cache_editor_check(const CacheEditor *editor, const Cache *edited, Error *error)
{
    return editor->allows_side_effects ||
           foreign_check_change(editor->cache, edited, &editor->cache_check.own->names, error) ||
           cache_editor_refuse(draft_path(editor->draft), error);
}

bool cache_editor_check_flat(const CacheEditor *editor, const Cache *flat,
                             const CacheEntries *dropped, bool in_place, Error *error)
{
    const char *path = draft_path(editor->draft);
    if (cache_count(flat) && cache_format(flat) != FORMAT_FLAT)
        return error_set(
            error, ERROR_INPUT,
            "%s has a section with a version's name, so it can't be flat; see `cache lint`", path);
    if (!in_place || editor->allows_side_effects)
        return true;
    const Strings *own = &editor->cache_check.own->names;
    size_t lost = 0;
    vector_each (entry, dropped)
        lost += !(*entry)->shadowed_by && foreign_entry(editor->cache, *entry, own) &&
                strchr((*entry)->key, ';');
    bool ok = lost
                  ? error_set(error, ERROR_INPUT,
                              "OpenVINO would lose %zu of its version_2 entries, for which no hash "
                              "of their own can be found; -o OUT converts a copy",
                              lost)
                  : foreign_check_sections(editor->cache, flat, own, error);
    return ok || cache_editor_refuse(path, error);
}

bool context_units(Context *context, const char *given, int64_t *units, Error *error)
{
    if (given) {
        if (number_parse_integer(given, 0, INT32_MAX, units, error))
            return true;
        error->code = ERROR_USAGE;
        return error_prefix(error, "--units");
    }
    const Device *device = context_device(context, error);
    if (device)
        *units = device->compute_units;
    return device || error_prefix(error, "without --units N, the section is the device's");
}
