#include "context/cache/caches.h"

#include "base/file.h"
#include "cache/edit/foreign_entries.h"
#include "context/problems.h"

#include <ctype.h>
#include <string.h>

OpenCaches *open_caches_new(void)
{
    OpenCaches *caches = xcalloc(1, sizeof *caches);
    caches->key_names = key_names_new();
    return caches;
}

static void close_file(OpenFile *file)
{
    draft_free(file->draft);
    free(file->identity);
    strings_free(&file->recovered);
    openvino_installation_free(file->folder_for);
}

void open_caches_free(OpenCaches *caches)
{
    if (!caches)
        return;
    vector_each (file, &caches->files)
        close_file(file);
    vector_free(&caches->files);
    vector_each (offline, &caches->offline)
        cache_release(offline->cache);
    vector_free(&caches->offline);
    key_names_free(caches->key_names);
    merge_session_free(caches->merge);
    free(caches->named);
    free(caches->tuned);
    free(caches);
}

void open_caches_tune_current(OpenCaches *caches)
{
    free(caches->tuned);
    caches->tuned = xstrdup(caches->named);
}

void open_caches_name(Context *context, const char *path)
{
    free(context->caches->named);
    context->caches->named = xstrdup(path);
    context->caches->named_is_new = false;
    open_caches_tune_current(context->caches);
}

void open_caches_return_to_tuned(Context *context)
{
    OpenCaches *caches = context->caches;
    free(caches->named);
    caches->named = xstrdup(caches->tuned);
    context->revision++;
}

static char *device_path(const Device *device)
{
    SCOPED Text name = {0};
    bool in_word = false;
    for (const char *at = device->name; *at && name.length < 120; at++) {
        bool is_letter = isascii(*at) && isalnum(*at);
        if (is_letter && !in_word)
            text_separate(&name, "-");
        if (is_letter)
            text_printf(&name, "%c", tolower(*at));
        in_word = is_letter;
    }
    text_append(&name, name.length ? ".json" : "device.json");
    return file_data_path(name.data);
}

// Where winners go unless a cache is named. The caller frees it.
static char *usual_path(const Context *context, const Device *device)
{
    const ProblemSet *problems = context_problems(context);
    return problems && problems->winners_path ? xstrdup(problems->winners_path)
                                              : device_path(device);
}

// The current cache, unless that depends on the device.
static const char *fixed_path(const Context *context)
{
    const OvSession *openvino = &context->openvino;
    return !context->caches->named && openvino->selected && openvino->installation
               ? openvino->installation->cache
               : context->caches->named;
}

char *open_caches_path(const Context *context, const Device *device)
{
    const char *path = fixed_path(context);
    return path ? xstrdup(path) : usual_path(context, device);
}

char *open_caches_tuning_path(const Context *context, const Device *device)
{
    return context->caches->tuned ? xstrdup(context->caches->tuned) : usual_path(context, device);
}

// Its absolute path, through any links.
static char *identity_of(const char *path)
{
    SCOPED char *target = file_follow_links(path), *folder = file_folder_of(target);
    SCOPED char *absolute = realpath(folder, NULL);
    return absolute ? xasprintf("%s/%s", absolute, basename(target)) : xstrdup(target);
}

OpenFile *open_caches_find_file(const OpenCaches *caches, const char *path)
{
    vector_each (file, &caches->files)
        if (strcmp(draft_path(file->draft), path) == 0)
            return file;
    SCOPED char *identity = identity_of(path);
    OpenFile *found = NULL;
    vector_each (file, &caches->files)
        if (strcmp(file->identity, identity) == 0)
            found = file;
    return found;
}

static Draft *add_draft(OpenCaches *caches, Draft *draft)
{
    if (draft)
        vector_push(&caches->files, (OpenFile){draft, identity_of(draft_path(draft))});
    return draft;
}

Draft *open_caches_make_current(OpenCaches *caches, Draft *draft)
{
    free(caches->named);
    caches->named = xstrdup(draft_path(draft));
    const OpenFile *already_open = open_caches_find_file(caches, caches->named);
    if (already_open) {
        draft_rebase(already_open->draft, draft_cache(draft));
        draft_free(draft);
    }
    Draft *current = already_open ? already_open->draft : add_draft(caches, draft);
    size_t kept = 0;
    vector_each (file, &caches->files) {
        if (file->draft == current || draft_has_edits(file->draft))
            caches->files.items[kept++] = *file;
        else
            close_file(file);
    }
    caches->files.count = kept;
    return current;
}

static bool is_foreign(Context *context, const Cache *cache)
{
    const Catalog *catalog =
        cache_count(cache) ? context_catalog_by_id(context, CATALOG_BUILTIN, IGNORE_ERROR) : NULL;
    return foreign_cache(cache, catalog ? &catalog->names : &(Strings){0});
}

// The plugin reads a file in place of its own, so an empty one would change other layers' kernels.
static bool start_missing_file(Context *context, Draft *draft, Error *error)
{
    bool copies = context->openvino.selected;
    if (copies == draft_is_copy(draft) || draft_has_edits(draft) || file_exists(draft_path(draft)))
        return true;
    const OvInstallation *installation = copies ? context_openvino(context, error) : NULL;
    SCOPED_CACHE Cache *own = installation ? cache_read(installation->cache, true, error) : NULL;
    if (copies && !own)
        return false;
    draft_start_from(draft, own);
    return true;
}

const Draft *open_caches_adopt(Context *context, Draft *draft, CacheUse use, Error *error)
{
    OpenCaches *caches = context->caches;
    bool exists = file_exists(draft_path(draft));
    if (!exists && context->mode == TUNING_USE_CACHE) {
        error_errno(error, "mode use-cache needs the cache %s", draft_path(draft));
        draft_free(draft);
        return NULL;
    }
    if (!start_missing_file(context, draft, error)) {
        draft_free(draft);
        return NULL;
    }
    // The device's own cache goes on following the device.
    bool follows_device = use == CACHE_AS_BEFORE && !caches->named;
    draft = open_caches_make_current(caches, draft);
    caches->named_is_new = !exists;
    if (follows_device)
        open_caches_name(context, NULL);
    else if (use == CACHE_TO_TUNE && (!exists || !is_foreign(context, draft_cache(draft))))
        open_caches_tune_current(caches);
    return draft;
}

Draft *open_caches_find(const Context *context, const char *path)
{
    const OpenFile *file = open_caches_find_file(context->caches, path);
    return file ? file->draft : NULL;
}

Draft *open_caches_peek(const Context *context)
{
    if (!fixed_path(context) && (!context->device || context->openvino.selected))
        return NULL;
    SCOPED char *path = open_caches_path(context, context->device);
    return open_caches_find(context, path);
}

char *open_caches_current_path(Context *context, Error *error)
{
    if (!context->caches->named && (context->openvino.selected ? !context_openvino(context, error)
                                                               : !context_device(context, error)))
        return NULL;
    return open_caches_path(context, context->device);
}

Draft *open_caches_draft(Context *context, Error *error)
{
    SCOPED char *path = open_caches_current_path(context, error);
    if (!path)
        return NULL;
    Draft *draft = open_caches_peek(context);
    if (context->mode == TUNING_USE_CACHE && !file_exists(path) &&
        !(draft && draft_has_edits(draft))) {
        error_set(error, ERROR_IO,
                  "the cache %s doesn't exist, and mode use-cache needs it; name another with "
                  "--cache, or create it with mode tune-and-cache",
                  path);
        draft = NULL;
    } else if (!draft) {
        draft = add_draft(context->caches, draft_open(path, true, error));
    }
    return draft && start_missing_file(context, draft, error) ? draft : NULL;
}

const Draft *open_caches_for_reading(Context *context, Error *error)
{
    const OpenCaches *caches = context->caches;
    const Draft *draft = open_caches_draft(context, error);
    if (!draft || !caches->named || caches->named_is_new || draft_has_edits(draft) ||
        draft_is_copy(draft) || draft_next_step(draft, DIRECTION_UNDO) ||
        file_exists(draft_path(draft)))
        return draft;
    error_errno(error, "can't read %s", draft_path(draft));
    return NULL;
}

const Cache *open_caches_current(Context *context, Error *error)
{
    Draft *draft = open_caches_draft(context, error);
    if (!draft)
        return NULL;
    bool creates = context->mode == TUNING_TUNE_AND_CACHE && !draft_has_edits(draft) &&
                   !file_exists(draft_path(draft));
    if (creates && !open_file_save(open_caches_find_file(context->caches, draft_path(draft)),
                                   KEEP_NEITHER, error))
        return NULL;
    return draft_cache(draft);
}

char *open_caches_names_path(void)
{
    return file_data_path("decoded-names.tsv");
}

KeyNames *open_caches_key_names(Context *context)
{
    OpenCaches *caches = context->caches;
    if (!caches->names_loaded) {
        // Without the names, hashes are shown bare; `cache decode` says what is wrong.
        SCOPED char *path = open_caches_names_path();
        key_names_load(caches->key_names, path, IGNORE_ERROR);
        caches->names_loaded = true;
    }
    return caches->key_names;
}

MergeSession *open_caches_merge(const Context *context)
{
    return context->caches->merge;
}

void open_caches_set_merge(Context *context, MergeSession *session)
{
    merge_session_free(context->caches->merge);
    context->caches->merge = session;
}

bool open_caches_refresh(Context *context)
{
    Draft *draft = open_caches_peek(context);
    if (!draft || !draft_changed_on_disk(draft))
        return false;
    // A file that has become unreadable is reported when it is next saved.
    SCOPED_CACHE Cache *before = cache_retain(draft_saved(draft));
    bool changed = draft_refresh(draft, IGNORE_ERROR) && draft_saved(draft) != before;
    context->revision += changed;
    return changed;
}

bool open_caches_unsaved(const Context *context)
{
    vector_each (file, &context->caches->files)
        if (draft_has_edits(file->draft))
            return true;
    return false;
}
