#include "context/cache/recovery.h"

#include "base/file.h"
#include "cache/edit/foreign_entries.h"
#include "context/cache/recovery_file.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool context_has_unsaved(const Context *context, Unsaved kind)
{
    if (kind == UNSAVED_CACHE)
        return open_caches_unsaved(context);
    if (kind == UNSAVED_MERGE)
        return context->caches->merge && context->caches->merge->unsaved;
    return context->layers_edited;
}

// Layers and a merge are set aside, not removed, in case they were dropped by mistake.
bool recovery_discard(const char *file, Error *error)
{
    SCOPED char *old = xasprintf("%s.old", file);
    return (text_ends_with(file, ".json") ? unlink(file) : rename(file, old)) == 0 ||
           error_errno(error, "can't remove %s", file);
}

void recovery_discard_all(Strings *files)
{
    vector_each (file, files)
        recovery_discard(*file, IGNORE_ERROR);
    strings_free(files);
}

void recovery_discard_saved(Context *context)
{
    if (!context_has_unsaved(context, UNSAVED_LAYERS) &&
        !context_has_unsaved(context, UNSAVED_MERGE))
        recovery_discard_all(&context->recovered);
}

// Frees the text. The new file takes the place of the `earlier` ones. Its name starts with the
// time, for the order, and ends with what it is about, for the offer.
static bool write_file(const char *about, const char *extension, char *text, Strings *earlier,
                       Error *error)
{
    static atomic_uint serial;
    SCOPED char *folder = file_data_path("recovery");
    SCOPED char *name = xstrndup(about, text_whole_characters(about, 100));
    SCOPED char *path =
        xasprintf("%s/%011lld-%ld-%u_%s%s", folder, (long long)time(NULL), (long)getpid(), serial++,
                  name, text_ends_with(name, extension) ? "" : extension);
    bool ok =
        file_make_folders(folder, error) && file_write_atomic(path, text, strlen(text), error);
    if (ok) {
        recovery_discard_all(earlier);
        strings_add(earlier, path);
    }
    free(text);
    return ok;
}

bool open_caches_write_recovery(Context *context, Error *error)
{
    bool ok = true;
    vector_each (file, &context->caches->files)
        if (draft_has_edits(file->draft))
            ok = write_file(basename(file->identity), ".json",
                            recovery_text(file->draft, file->identity), &file->recovered, error) &&
                 ok;
    return ok;
}

char *recovery_keep(Context *context)
{
    const LayerList *layers =
        context_has_unsaved(context, UNSAVED_LAYERS) ? &context->layers : NULL;
    const MergeSession *merge =
        context_has_unsaved(context, UNSAVED_MERGE) ? context->caches->merge : NULL;
    Text report = {0};
    Error error;
    if (!open_caches_write_recovery(context, &error))
        text_printf(&report, "the cache's edits are lost: %s", error.message);
    if ((layers || merge) &&
        !write_file("unsaved", ".session", recovery_session_text(layers, merge),
                    &context->recovered, &error)) {
        text_separate(&report, "; ");
        text_printf(&report, "unsaved work is lost: %s", error.message);
    }
    if (!report.length && (layers || merge || open_caches_unsaved(context)))
        text_append(&report, "the unsaved edits are kept, and the next start offers them");
    return report.data;
}

static bool is_recovered(const Context *context, const char *file)
{
    vector_each (open, &context->caches->files)
        if (strings_contain(&open->recovered, file))
            return true;
    return strings_contain(&context->recovered, file);
}

static void add_files(const Context *context, const char *name, const char *extension,
                      Strings *files)
{
    SCOPED char *folder = file_data_path(name);
    SCOPED struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        SCOPED char *file = xasprintf("%s/%s", folder, entries[i]->d_name);
        if (text_ends_with(file, extension) && !is_recovered(context, file))
            strings_add(files, file);
        free(entries[i]);
    }
}

void recovery_add_waiting(const Context *context, RecoveryKind kind, Strings *files)
{
    if (kind == RECOVERY_SESSION)
        add_files(context, "unsaved", ".script", files);
    add_files(context, "recovery", kind == RECOVERY_CACHE ? ".json" : ".session", files);
}

char *recovery_offer(const Context *context, RecoveryKind kind)
{
    SCOPED_STRINGS Strings files = {0};
    recovery_add_waiting(context, kind, &files);
    if (!files.count)
        return NULL;
    if (kind == RECOVERY_SESSION)
        return xstrdup("An earlier run left unsaved layers or picks in a merge: `recover` brings "
                       "them back, and `recover --discard` drops them.");
    const char *name = basename(*vector_last(&files)), *mark = strchr(name, '_');
    return xasprintf("An earlier run left unsaved edits to %s: `cache recover` brings them "
                     "back, and `cache recover --discard` drops them.",
                     mark ? mark + 1 : name);
}

static const Draft *restore_cache(OpenCaches *caches, const Recovery *recovery, const char *file,
                                  Error *error)
{
    Draft *draft = draft_open(recovery->path, true, error);
    if (!draft)
        return NULL;
    draft = open_caches_make_current(caches, draft);
    // Without the entries around them, edits to OpenVINO's cache would change other layers.
    if (!file_exists(recovery->path) && !draft_has_edits(draft) &&
        foreign_cache(recovery->base, &(Strings){0}))
        draft_start_from(draft, recovery->base);
    draft_replay(draft, recovery->base, recovery->edited, "cache recover");
    OpenFile *open = open_caches_find_file(caches, recovery->path);
    strings_add(&open->recovered, file);
    if (!draft_has_edits(draft))
        recovery_discard_all(&open->recovered);
    return draft;
}

// The files may have changed since, so a pick follows its entry. Returns how many have no place.
static size_t restore_picks(MergeSession *session, const Recovery *recovery)
{
    Merge *merge = session->merge;
    SCOPED_WITH(map_free) Map rows = {0};
    for (size_t i = 0; i < merge->contested; i++) {
        SCOPED char *entry = cache_address_name(merge->rows.items[i].address);
        map_set(&rows, entry, i);
    }
    size_t lost = 0;
    vector_each (pick, &recovery->picks) {
        size_t row = (size_t)pick->row - 1;
        bool fits = (!pick->entry || map_get(&rows, pick->entry, &row)) && row < merge->contested &&
                    pick->side >= 1 && (size_t)pick->side <= merge->sides.count;
        if (fits)
            merge_pick(merge, row, (int)pick->side - 1);
        session->unsaved |= fits;
        lost += !fits;
    }
    return lost;
}

static bool restore_merge(Context *context, const Recovery *recovery, Strings *notes, Error *error)
{
    const Catalog *catalog = context_catalog_by_id(context, CATALOG_BUILTIN, error);
    MergeSession *session =
        catalog ? merge_session_open(&recovery->sides, recovery->merge_base, catalog, NULL, error)
                : NULL;
    if (!session)
        return false;
    size_t lost = restore_picks(session, recovery);
    if (lost)
        strings_printf(notes, "The files have changed, and %zu of the picks no longer apply.",
                       lost);
    open_caches_set_merge(context, session);
    return true;
}

static bool restore_session(Context *context, Recovery *recovery, const char *file,
                            Recovered *recovered, Error *error)
{
    if ((recovery->has_layers && context_has_unsaved(context, UNSAVED_LAYERS)) ||
        (recovery->sides.count && context_has_unsaved(context, UNSAVED_MERGE)))
        return error_set(
            error, ERROR_USAGE,
            "this would replace unsaved layers or picks; `layer save` and `merge save` keep them");
    recovered->layers = recovery->has_layers;
    recovered->merge =
        recovery->sides.count && restore_merge(context, recovery, &recovered->notes, error);
    if (!recovered->layers && !recovered->merge)
        return error_prefix(error, "the merge can't be opened, and --discard drops its picks");
    if (recovery->sides.count && !recovered->merge)
        strings_printf(&recovered->notes, "The merge can't be opened: %s.", error->message);
    if (recovered->layers) {
        context_set_layers(context, &recovery->layers, NULL);
        context->layers_edited = true;
    }
    strings_add(&context->recovered, file);
    return true;
}

bool recovery_restore(Context *context, const char *file, Recovered *recovered, Error *error)
{
    *recovered = (Recovered){0};
    SCOPED_WITH(recovery_free) Recovery recovery = {0};
    if (!recovery_read(file, &recovery, error))
        return error_prefix(error, "these edits can't be read, and --discard drops them");
    if (!recovery.path)
        return restore_session(context, &recovery, file, recovered, error);
    recovered->draft = restore_cache(context->caches, &recovery, file, error);
    return recovered->draft;
}
