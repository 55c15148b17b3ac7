#include "base/installed.h"

#include "base/file.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

// The real path of the nearest folder that exists, at or above `path`.
static char *existing_folder(const char *path)
{
    struct stat status;
    SCOPED char *at = file_follow_links(path);
    while (stat(at, &status) != 0 || !S_ISDIR(status.st_mode)) {
        SCOPED char *child = at;
        at = file_folder_of(child);
        if (strcmp(at, child) == 0)
            break;
    }
    return realpath(at, NULL);
}

// Links don't count: the folder that we make for a user's program has one.
static bool holds_libraries(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    bool holds = false;
    for (const struct dirent *item; !holds && (item = readdir(listing));) {
        if (strcmp(item->d_name, GPU_PLUGIN_NAME) != 0 &&
            !text_starts_with(item->d_name, "libopenvino.so"))
            continue;
        struct stat status;
        SCOPED char *path = xasprintf("%s/%s", folder, item->d_name);
        holds = lstat(path, &status) == 0 && S_ISREG(status.st_mode);
    }
    closedir(listing);
    return holds;
}

static bool is_in_wheel(const char *folder)
{
    for (const char *at = folder; (at = strstr(at, "/openvino"));) {
        at += strlen("/openvino");
        SCOPED char *libraries = xasprintf("%.*s/libs", (int)(at - folder), folder);
        if ((!*at || *at == '/') && holds_libraries(libraries))
            return true;
    }
    return false;
}

bool file_check_not_installed(const char *path, Error *error)
{
    SCOPED char *folder = existing_folder(path);
    if (!folder || (!holds_libraries(folder) && !is_in_wheel(folder)))
        return true;
    return error_set(error, ERROR_USAGE,
                     "%s is part of an OpenVINO installation, which is never written to; %s", path,
                     strcmp(basename(path), "cache.json") == 0
                         ? "name another file with --cache or `cache open`. Under --catalog "
                           "openvino, a new one starts as a copy of the plugin's own"
                         : "choose another folder");
}
