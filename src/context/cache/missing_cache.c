#include "context/cache/missing_cache.h"

#include "base/file.h"
#include "base/names.h"
#include "context/cache/caches.h"

#include <dirent.h>
#include <string.h>

// The path with its last part replaced by the nearest name in its folder, or NULL.
static char *nearest_sibling(const char *path)
{
    SCOPED char *folder = file_folder_of(path);
    SCOPED_STRINGS Strings siblings = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return NULL;
    const char *name = basename(path);
    SCOPED char *completed = xasprintf("%s.json", name);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && !text_ends_with(entry->d_name, ".journal"))
            strings_add(&siblings, entry->d_name);
    closedir(listing);
    Names names = names_from_strings("file", &siblings);
    const char *nearest = names_nearest(&names, name);
    nearest = nearest ? nearest : names_nearest(&names, completed);
    return nearest ? xasprintf("%.*s%s", (int)(name - path), path, nearest) : NULL;
}

// The typo may be in a folder's name, so it looks at the first part that is missing.
static char *nearest_path(const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        SCOPED char *start = xasprintf("%.*s", (int)(end - path), path);
        if (file_exists(start))
            continue;
        SCOPED char *sibling = nearest_sibling(start);
        SCOPED char *whole = sibling ? xasprintf("%s%s", sibling, end) : NULL;
        return whole && file_exists(whole) ? xstrdup(whole) : NULL;
    }
    return NULL;
}

char *missing_cache_note(const Context *context)
{
    const char *path = context->caches->named;
    if (!path || context->caches->named_is_new || file_exists(path))
        return NULL;
    const Draft *draft = open_caches_peek(context);
    if (!draft || draft_has_edits(draft))
        return NULL;
    SCOPED char *nearest = nearest_path(path);
    return xasprintf("The cache %s doesn't exist, so it counts as empty%s%s%s", path,
                     nearest ? "; did you mean " : ".", nearest ? nearest : "", nearest ? "?" : "");
}
