#include "command/cache/editing.h"

#include "command/cache/drafts.h"
#include "command/workspace.h"

enum { PREVIEW_ROWS = 20 };

bool editing_begin(Editing *editing, const char *path, Workspace *workspace,
                   const Invocation *invocation, Outcome *outcome, Error *error)
{
    *editing = (Editing){workspace, invocation, outcome};
    if (!judge_init(&editing->judge, workspace, error))
        return false;
    Draft *draft = path ? draft_open(path, false, error) : open_caches_draft(workspace, error);
    if (!draft)
        return false;
    editing->draft = path ? drafts_make_current(workspace->caches, draft) : draft;
    editing->cache = draft_cache(editing->draft);
    return true;
}

Describer editing_describer(const Editing *editing)
{
    return (Describer){open_caches_glossary(editing->workspace), &editing->judge};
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

void editing_finish(const Editing *editing, Edit *edit, const char *done)
{
    size_t changed = edit_count(edit);
    editing_commit(editing, edit_finish(edit), changed, done);
}

bool editing_units(Workspace *workspace, const Invocation *invocation, int64_t *units, Error *error)
{
    if (invocation_has(invocation, "units"))
        return invocation_integer(invocation, "units", 0, INT32_MAX, units, error);
    if (workspace->caches->named && !workspace->device && !workspace->device_wish)
        return error_set(error, ERROR_USAGE,
                         "%s needs --units N, the section for devices with N compute units; "
                         "`cache stats` lists the sections",
                         invocation->command->name);
    const Device *device = workspace_device(workspace, error);
    if (device)
        *units = device->compute_units;
    return device != NULL;
}
