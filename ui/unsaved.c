#include "ui/unsaved.h"

#include "base/file.h"
#include "base/words.h"
#include "command/parse.h"
#include "context/caches.h"
#include "model/layers_file.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FOLDER "unsaved"

bool unsaved_is_kept(const char *path)
{
    char *ours = file_data_path(FOLDER), *folder = file_folder_of(path);
    bool kept = file_is_same(ours, folder);
    free(folder);
    free(ours);
    return kept;
}

static bool has_unsaved_layers(const Workspace *workspace)
{
    // Trying things out on an example is nothing to keep.
    const char *origin = workspace->context->layers_origin;
    return workspace->context->layers_edited && !(origin && text_starts_with(origin, "example:"));
}

bool unsaved_has(const Workspace *workspace, Unsaved kind)
{
    const MergeSession *session = open_caches_merge(workspace->context);
    return kind == UNSAVED_CACHE   ? open_caches_unsaved(workspace->context)
           : kind == UNSAVED_MERGE ? session && session->unsaved
                                   : has_unsaved_layers(workspace);
}

bool unsaved_layers_at_stake(const Workspace *workspace, const Strings *words)
{
    Parsed parsed;
    Error ignored; // running the words reports it
    const Invocation *own = &parsed.invocation;
    bool opens = false;
    if (parse_words(words, &parsed, &ignored)) {
        bool is_open = own->command && strcmp(own->command->name, "open") == 0;
        const char *path =
            is_open ? invocation_argument(own, 0) : invocation_value(&parsed.globals, "open");
        opens = path && !file_has_extension(path, ".json");
    }
    parsed_free(&parsed);
    return opens && has_unsaved_layers(workspace);
}

// The next start may be in another folder.
static void append_whole_path(Text *script, const char *path)
{
    char *whole = realpath(path, NULL), *quoted = words_quote(whole ? whole : path);
    text_printf(script, " %s", quoted);
    free(quoted);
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

static bool script_layers(const LayerList *layers, const char *stem, Text *script, Error *error)
{
    char *path = xasprintf("%s.layers", stem);
    bool saved = layers_file_write(path, layers, NULL, error);
    text_append(script, "open");
    append_whole_path(script, path);
    text_append(script, "\n");
    free(path);
    return saved;
}

static bool keep_script(const Workspace *workspace, Error *error)
{
    bool layers = unsaved_has(workspace, UNSAVED_LAYERS);
    bool merge = unsaved_has(workspace, UNSAVED_MERGE);
    if (!layers && !merge)
        return true;
    char *folder = file_data_path(FOLDER);
    char *stem = xasprintf("%s/%ld-%ld", folder, (long)time(NULL), (long)getpid());
    char *path = xasprintf("%s.script", stem);
    Text script = {0};
    bool kept = file_make_folders(folder, error) &&
                (!layers || script_layers(&workspace->context->layers, stem, &script, error));
    if (merge)
        script_merge(open_caches_merge(workspace->context), &script);
    kept = kept && file_write_atomic(path, script.data, script.length, error);
    text_free(&script);
    free(path);
    free(stem);
    free(folder);
    return kept;
}

char *unsaved_keep(Workspace *workspace)
{
    bool any = false;
    for (Unsaved kind = 0; kind < UNSAVED_COUNT; kind++)
        any |= unsaved_has(workspace, kind);
    Text report = {0};
    Error error;
    if (!open_caches_write_recovery(workspace->context, &error))
        text_printf(&report, "the cache's edits are lost: %s", error.message);
    if (!keep_script(workspace, &error)) {
        text_separate(&report, "; ");
        text_printf(&report, "unsaved work is lost: %s", error.message);
    }
    if (any && !report.length)
        text_append(&report, "the unsaved edits are kept, and the next start offers them");
    return report.data;
}

static int is_script(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ".script");
}

char *unsaved_find_script(void)
{
    char *folder = file_data_path(FOLDER);
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_script, alphasort);
    char *path = count > 0 ? xasprintf("%s/%s", folder, entries[0]->d_name) : NULL;
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(folder);
    return path;
}

// It is renamed, not removed, in case it fails or was discarded by mistake.
char *unsaved_take_script(const char *path, Error *error)
{
    char *script = file_read_text(path, 64 * MEBIBYTE, error), *old = xasprintf("%s.old", path);
    if (script && rename(path, old) != 0) {
        error_errno(error, "can't rename %s", path);
        free(script);
        script = NULL;
    }
    free(old);
    return script;
}
