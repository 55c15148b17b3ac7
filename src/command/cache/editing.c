#include "command/cache/editing.h"

enum { PREVIEW_ROWS = 20 };

bool editing_begin(Editing *editing, const char *path, Workspace *workspace,
                   const Invocation *invocation, Outcome *outcome, Error *error)
{
    CacheEditor editor = {workspace->context, invocation_has(invocation, SIDE_EFFECTS),
                          invocation_value(invocation, "units"),
                          invocation_value(invocation, "kind")};
    *editing = (Editing){workspace, invocation, outcome, editor};
    return cache_editor_open(&editing->editor, path, error);
}

bool editing_begin_on_file(Editing *editing, Workspace *workspace, const Invocation *invocation,
                           Outcome *outcome, Error *error)
{
    return editing_begin(editing, invocation_argument(invocation, 0), workspace, invocation,
                         outcome, error);
}

Describer editing_describer(const Editing *editing)
{
    return (Describer){open_caches_key_names(editing->workspace->context),
                       editing->editor.cache_check};
}

void editing_commit(const Editing *editing, Cache *edited, size_t changed, const char *done)
{
    cJSON *data = editing->outcome->data;
    bool dry_run = invocation_has(editing->invocation, "dry-run");
    json_add_string(data, "file", draft_path(editing->editor.draft));
    json_add_integer(data, "changed", (int64_t)changed);
    json_add_string(data, "action", done);
    cJSON_AddBoolToObject(data, "dry_run", dry_run);
    if (dry_run) {
        rows_add_diff(cJSON_AddObjectToObject(data, "preview"), editing->editor.cache, edited,
                      editing_describer(editing), PREVIEW_ROWS);
        cache_release(edited);
        return;
    }
    SCOPED char *label =
        xasprintf("%s (%zu %s)", editing->invocation->command->name, changed, done);
    draft_commit(editing->editor.draft, edited, label);
}

bool editing_commit_checked(const Editing *editing, Cache *edited, size_t changed, const char *done,
                            Error *error)
{
    bool ok = cache_editor_check(&editing->editor, edited, error);
    // The edit held the main thread, so this is the first chance to notice Ctrl-C.
    if (ok && editing->workspace->interrupted && editing->workspace->interrupted())
        ok = error_set(error, ERROR_INTERRUPTED, "interrupted");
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

bool editing_open_output(CacheOutput *output, const Invocation *invocation, Error *error)
{
    bool dry_run = invocation_has(invocation, "dry-run");
    const char *path = dry_run ? NULL : invocation_value(invocation, "output");
    if (!path && !dry_run)
        return error_set(error, ERROR_USAGE, "%s needs -o OUT, the file to write",
                         invocation->command->name);
    return cache_output_open(output, path, error);
}
