#include "command/cache/editing.h"

#include "cache/edit/foreign_entries.h"
#include "cache/format/lookup.h"
#include "command/workspace.h"
#include "context/caches.h"

enum { PREVIEW_ROWS = 20 };

bool editing_begin(Editing *editing, const char *path, Workspace *workspace,
                   const Invocation *invocation, Outcome *outcome, Error *error)
{
    *editing = (Editing){workspace, invocation, outcome};
    if (!context_cache_check(workspace->context, &editing->cache_check, error))
        return false;
    Draft *draft =
        path ? draft_open(path, false, error) : open_caches_draft(workspace->context, error);
    if (!draft)
        return false;
    editing->draft = path ? open_caches_make_current(workspace->context->caches, draft) : draft;
    editing->cache = draft_cache(editing->draft);
    return true;
}

Describer editing_describer(const Editing *editing)
{
    return (Describer){open_caches_key_names(editing->workspace->context), &editing->cache_check};
}

Edit *editing_edit(const Editing *editing)
{
    Edit *edit = edit_begin(editing->cache);
    edit_keep_flat(edit, lookup_flat_names(editing->cache));
    return edit;
}

void editing_commit(const Editing *editing, Cache *edited, size_t changed, const char *done)
{
    cJSON *data = editing->outcome->data;
    bool dry_run = invocation_has(editing->invocation, "dry-run");
    json_add_string(data, "file", draft_path(editing->draft));
    json_add_integer(data, "changed", (int64_t)changed);
    json_add_string(data, "action", done);
    cJSON_AddBoolToObject(data, "dry_run", dry_run);
    if (dry_run) {
        rows_add_diff(cJSON_AddObjectToObject(data, "preview"), editing->cache, edited,
                      editing_describer(editing), PREVIEW_ROWS);
        cache_release(edited);
        return;
    }
    char *label = xasprintf("%s (%zu %s)", editing->invocation->command->name, changed, done);
    draft_commit(editing->draft, edited, label);
    free(label);
}

bool editing_refuse(const char *path, Error *error)
{
    Error cause = *error;
    return error_set(error, cause.code,
                     "this would change what %s means: %s; --" SIDE_EFFECTS " does it all the same",
                     path, cause.message);
}

bool editing_commit_checked(const Editing *editing, Cache *edited, size_t changed, const char *done,
                            Error *error)
{
    Strings own = cache_check_kernel_names(editing->cache_check.own);
    bool ok = invocation_has(editing->invocation, SIDE_EFFECTS) ||
              foreign_check_change(editing->cache, edited, &own, error) ||
              editing_refuse(draft_path(editing->draft), error);
    // The edit held the main thread, so this is the first chance to heed Ctrl-C.
    if (ok && editing->workspace->interrupted && editing->workspace->interrupted())
        ok = error_set(error, ERROR_INTERRUPTED, "interrupted");
    strings_free(&own);
    if (ok)
        editing_commit(editing, edited, changed, done);
    else
        cache_release(edited);
    return ok;
}

bool editing_finish(const Editing *editing, Edit *edit, const char *done, Error *error)
{
    size_t changed = edit_count(edit);
    return editing_commit_checked(editing, edit_finish(edit), changed, done, error);
}

bool editing_units(Workspace *workspace, const Invocation *invocation, int64_t *units, Error *error)
{
    if (invocation_has(invocation, "units"))
        return invocation_integer(invocation, "units", 0, INT32_MAX, units, error);
    const Device *device = context_device(workspace->context, error);
    if (device)
        *units = device->compute_units;
    return device || error_prefix(error, "without --units N, the section is the device's");
}
