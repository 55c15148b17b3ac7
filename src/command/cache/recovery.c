#include "command/cache/recovery.h"

#include "base/file.h"
#include "command/workspace.h"

#include <dirent.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RECOVERY_VERSION = 1 };

Strings recovery_list(void)
{
    Strings files = {0};
    char *folder = file_data_path("recovery");
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (text_ends_with(entries[i]->d_name, ".json"))
            strings_printf(&files, "%s/%s", folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return files;
}

void recovery_free(Recovery *recovery)
{
    free(recovery->path);
    cache_release(recovery->base);
    cache_release(recovery->edited);
    *recovery = (Recovery){0};
}

bool recovery_read(const char *file, Recovery *recovery, Error *error)
{
    *recovery = (Recovery){0};
    char *text = file_read_text(file, 4096 * MEBIBYTE, error);
    cJSON *root = text ? json_parse(text, file, error) : NULL;
    free(text);
    if (!root)
        return false;
    bool ok =
        (json_integer(root, "tunescope_recovery") == RECOVERY_VERSION &&
         *json_string(root, "cache")) ||
        error_set(error, ERROR_INPUT, "%s isn't a recovery file that this release knows", file);
    ok = ok && (recovery->base = cache_from_string(json_string(root, "base"), file, error)) &&
         (recovery->edited = cache_from_string(json_string(root, "edited"), file, error));
    recovery->path = xstrdup(json_string(root, "cache"));
    cJSON_Delete(root);
    if (!ok)
        recovery_free(recovery);
    return ok;
}

static char *recovery_text(const OpenFile *file)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "tunescope_recovery", RECOVERY_VERSION);
    json_add_string(root, "cache", file->identity);
    Cache *base = draft_base(file->draft);
    json_add_string(root, "base", cache_text(base)->data);
    cache_release(base);
    json_add_string(root, "edited", cache_text(draft_cache(file->draft))->data);
    return value_finish(root);
}

// The name starts with the time, for the order, and ends with the cache's, for the offer.
static bool write_recovery(OpenFile *file, size_t number, Error *error)
{
    char *folder = file_data_path("recovery");
    char *path =
        xasprintf("%s/%011lld-%ld-%zu_%.100s%s", folder, (long long)time(NULL), (long)getpid(),
                  number, basename(file->identity),
                  text_ends_with(file->identity, ".json") && strlen(basename(file->identity)) <= 100
                      ? ""
                      : ".json");
    char *text = recovery_text(file);
    bool ok =
        file_make_folders(folder, error) && file_write_atomic(path, text, strlen(text), error);
    if (ok && !strings_contain(&file->recovered, path)) {
        drafts_forget_recovery(file);
        strings_add(&file->recovered, path);
    }
    free(text);
    free(path);
    free(folder);
    return ok;
}

bool open_caches_write_recovery(Workspace *workspace, Error *error)
{
    bool ok = true;
    for (size_t i = 0; i < workspace->caches->files.count; i++) {
        OpenFile *file = &workspace->caches->files.items[i];
        if (draft_has_edits(file->draft))
            ok = write_recovery(file, i, error) && ok;
    }
    return ok;
}

char *open_caches_recovery_offer(void)
{
    Strings files = recovery_list();
    char *offer = NULL;
    if (files.count) {
        const char *name = basename(*vector_last(&files)), *mark = strchr(name, '_');
        offer = xasprintf("An earlier run left unsaved edits to %s: `cache recover` brings them "
                          "back, and `cache recover --discard` drops them.",
                          mark ? mark + 1 : name);
    }
    strings_free(&files);
    return offer;
}

static bool save_without_conflict(OpenFile *file, Error *error)
{
    if (!drafts_save(file, KEEP_NEITHER, error))
        return false;
    CacheEntries conflicts = {0};
    draft_conflicts(file->draft, &conflicts);
    bool ok = !conflicts.count ||
              error_set(error, ERROR_INPUT,
                        "%s was not saved: someone else has changed %zu of the edited entries "
                        "meanwhile, such as %s in section %s",
                        draft_path(file->draft), conflicts.count, conflicts.items[0]->key,
                        conflicts.items[0]->section->units);
    vector_free(&conflicts);
    return ok;
}

bool open_caches_save(Workspace *workspace, Error *error)
{
    bool ok = true;
    vector_each (file, &workspace->caches->files) {
        if (draft_has_edits(file->draft))
            ok = save_without_conflict(file, error) && ok;
    }
    Error ignored;
    if (ok || !open_caches_write_recovery(workspace, &ignored))
        return ok;
    Error cause = *error;
    return error_set(error, cause.code, "%s; `cache recover` brings the edits back", cause.message);
}
