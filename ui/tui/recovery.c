#include "ui/tui/recovery.h"

#include "base/file.h"
#include "command/cache/open.h"
#include "ui/tui/leaving.h"
#include "ui/tui/runner.h"

#include <glob.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define FOLDER "unsaved"

// The next start may be in another folder.
static void append_whole_path(Text *script, const char *path)
{
    char *whole = realpath(path, NULL);
    text_append(script, " ");
    append_word(script, whole ? whole : path);
    free(whole);
}

static void script_merge(const MergeSession *session, Text *script)
{
    text_append(script, "merge open");
    vector_each (path, &session->paths)
        append_whole_path(script, *path);
    if (session->base_path) {
        text_append(script, " --base");
        append_whole_path(script, session->base_path);
    }
    for (size_t row = 0; row < session->merge->contested; row++)
        if (session->merge->rows.items[row].side != NO_SIDE)
            text_printf(script, "\nmerge pick %zu %d", row + 1,
                        session->merge->rows.items[row].side + 1);
    text_append(script, "\n");
}

static bool script_layers(Workspace *workspace, const char *stem, Text *script, Error *error)
{
    Strings words = {0};
    strings_add(&words, "layer");
    strings_add(&words, "save");
    strings_printf(&words, "%s.layers", stem);
    Result result = dispatch_words(workspace, &words);
    bool saved = result.data != NULL;
    *error = result.error;
    text_append(script, "open");
    append_whole_path(script, *vector_last(&words));
    text_append(script, "\n");
    result_free(&result);
    strings_free(&words);
    return saved;
}

static bool keep_script(Explorer *explorer, Error *error)
{
    bool layers = leaving_unsaved(explorer, VIEW_LAYERS),
         merge = leaving_unsaved(explorer, VIEW_MERGE);
    if (!layers && !merge)
        return true;
    char *folder = file_data_path(FOLDER);
    char *stem = xasprintf("%s/%ld-%ld", folder, (long)time(NULL), (long)getpid());
    char *path = xasprintf("%s.script", stem);
    Text script = {0};
    bool kept = file_make_folders(folder, error) &&
                (!layers || script_layers(explorer->workspace, stem, &script, error));
    if (merge)
        script_merge(open_caches_merge(explorer->workspace), &script);
    kept = kept && file_write_atomic(path, script.data, script.length, error);
    text_free(&script);
    free(path);
    free(stem);
    free(folder);
    return kept;
}

void recovery_keep(Explorer *explorer, Text *report)
{
    bool unsaved = false;
    for (ViewId view = 0; view < VIEW_COUNT; view++)
        unsaved |= leaving_unsaved(explorer, view);
    Error error;
    if (!open_caches_write_recovery(explorer->workspace, &error))
        text_printf(report, "the cache's edits are lost: %s\n", error.message);
    if (!keep_script(explorer, &error))
        text_printf(report, "unsaved work is lost: %s\n", error.message);
    if (unsaved && !report->length)
        text_append(report, "the unsaved edits are kept, and the next start offers them\n");
}

// The oldest, or NULL. The caller frees it.
static char *find_script(void)
{
    char *folder = file_data_path(FOLDER), *pattern = xasprintf("%s/*.script", folder);
    glob_t found;
    char *path = glob(pattern, 0, NULL, &found) == 0 ? xstrdup(found.gl_pathv[0]) : NULL;
    globfree(&found);
    free(pattern);
    free(folder);
    return path;
}

// It is renamed, not removed, in case it fails or was discarded by mistake.
static void retire_script(Explorer *explorer, bool runs)
{
    char *path = find_script();
    if (!path)
        return;
    Error error;
    char *script = file_read_text(path, 16 * MEBIBYTE, &error),
         *retired = xasprintf("%s.old", path);
    if (!script || (rename(path, retired) != 0 && !error_errno(&error, "can't rename %s", path)))
        explorer_say(explorer, STYLE_BAD, "error: %s", error.message);
    else if (runs)
        runner_run(explorer, ORIGIN_START, "%s", script);
    free(retired);
    free(script);
    free(path);
}

static void restore_script(Explorer *explorer)
{
    retire_script(explorer, true);
}

static void discard_script(Explorer *explorer)
{
    retire_script(explorer, false);
}

void recovery_offer(Explorer *explorer)
{
    static const Answer for_script[] = {
        {"r", "recover", .run = restore_script},
        {"d", "discard", .run = discard_script},
        {0},
    };
    static const Answer for_cache[] = {
        {"r", "recover", "cache recover"},
        {"d", "discard", "cache recover --discard"},
        {0},
    };
    char *script = find_script(), *offer = open_caches_recovery_offer();
    if (script)
        explorer_ask(explorer, "Recover unsaved work?",
                     xasprintf("An earlier run ended with unsaved layers or picks in a merge. "
                               "They are kept in %s.",
                               script),
                     for_script);
    if (offer)
        explorer_ask(explorer, "Recover unsaved edits?", offer, for_cache);
    free(script);
}
