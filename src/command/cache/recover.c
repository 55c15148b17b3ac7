#include "command/cache/recover.h"

#include "command/workspace.h"

#include <unistd.h>

static bool recover_file(Workspace *workspace, const char *file, Outcome *outcome, Error *error)
{
    Recovery recovery;
    if (!recovery_read(file, &recovery, error))
        return error_prefix(error, "these edits can't be read, and --discard drops them");
    Draft *draft = draft_open(recovery.path, true, error);
    if (draft) {
        draft = open_caches_make_current(workspace->context->caches, draft);
        draft_replay(draft, recovery.base, recovery.edited, "cache recover");
        OpenFile *open = open_caches_find_file(workspace->context->caches, recovery.path);
        strings_add(&open->recovered, file);
        if (!draft_has_edits(draft))
            open_file_forget_recovery(open);
        json_add_string(outcome->data, "file", recovery.path);
        outcome_say(outcome,
                    draft_has_edits(draft) ? "Recovered the edits to %s; `cache diff` shows them, "
                                             "and `cache save` writes them."
                                           : "%s has those edits already.",
                    recovery.path);
    }
    recovery_free(&recovery);
    return draft != NULL;
}

// The newest one that hasn't been brought back yet, or NULL.
static const char *next_recovery(const OpenCaches *caches, const Strings *files)
{
    for (size_t i = files->count; i--;) {
        bool taken = false;
        vector_each (open, &caches->files)
            taken |= strings_contain(&open->recovered, files->items[i]);
        if (!taken)
            return files->items[i];
    }
    return NULL;
}

bool recovery_run(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                  Error *error)
{
    Strings files = recovery_files();
    const char *file = next_recovery(workspace->context->caches, &files);
    bool ok = true;
    if (!file) {
        outcome->status = STATUS_NO;
        outcome_say(outcome, "There are no edits to recover.");
    } else if (invocation_has(invocation, "discard")) {
        ok = unlink(file) == 0 || error_errno(error, "can't remove %s", file);
        outcome_say(outcome, "Dropped the edits in %s.", file);
    } else {
        ok = recover_file(workspace, file, outcome, error);
    }
    if (file && file != files.items[0])
        outcome_note(outcome, "Older edits are waiting too: run `cache recover` again.");
    strings_free(&files);
    return ok;
}
