#include "context/recovery.h"

#include "base/file.h"

#include <dirent.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { RECOVERY_VERSION = 1 };

Strings recovery_files(void)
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

char *recovery_text(const Draft *draft, const char *path)
{
    cJSON *root = cJSON_CreateObject();
    json_add_integer(root, "tunescope_recovery", RECOVERY_VERSION);
    json_add_string(root, "cache", path);
    Cache *base = draft_base(draft);
    json_add_string(root, "base", cache_text(base)->data);
    cache_release(base);
    json_add_string(root, "edited", cache_text(draft_cache(draft))->data);
    return json_finish(root);
}

// The name starts with the time, for the order, and ends with the cache's, for the offer.
static bool write_recovery(OpenFile *file, size_t number, Error *error)
{
    char *folder = file_data_path("recovery");
    char *name =
        xstrndup(basename(file->identity), text_whole_characters(basename(file->identity), 100));
    char *path = xasprintf("%s/%011lld-%ld-%zu_%s%s", folder, (long long)time(NULL), (long)getpid(),
                           number, name, text_ends_with(name, ".json") ? "" : ".json");
    char *text = recovery_text(file->draft, file->identity);
    bool ok =
        file_make_folders(folder, error) && file_write_atomic(path, text, strlen(text), error);
    if (ok && !strings_contain(&file->recovered, path)) {
        open_file_forget_recovery(file);
        strings_add(&file->recovered, path);
    }
    free(text);
    free(path);
    free(name);
    free(folder);
    return ok;
}

bool open_caches_write_recovery(Context *context, Error *error)
{
    bool ok = true;
    for (size_t i = 0; i < context->caches->files.count; i++) {
        OpenFile *file = &context->caches->files.items[i];
        if (draft_has_edits(file->draft))
            ok = write_recovery(file, i, error) && ok;
    }
    return ok;
}

char *open_caches_recovery_offer(void)
{
    Strings files = recovery_files();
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
