#include "openvino/plugin_folder.h"

#include "base/file.h"
#include "base/installed.h"
#include "base/json.h"
#include "base/shell_words.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Through the links in the part that exists.
static char *absolute_path(const char *path)
{
    char *real = realpath(path, NULL);
    SCOPED char *folder = file_folder_of(path);
    if (real || strcmp(folder, path) == 0)
        return real ? real : xstrdup(path);
    SCOPED char *above = absolute_path(folder), *name = xstrdup(path);
    while (text_ends_with(name, "/"))
        name[strlen(name) - 1] = '\0';
    return xasprintf("%s/%s", strcmp(above, "/") == 0 ? "" : above, basename(name));
}

static OvPluginFolder folder_at(const char *place)
{
    char *folder = absolute_path(place);
    return (OvPluginFolder){folder, xasprintf("%s/" GPU_PLUGIN_NAME, folder),
                            xasprintf("%s/cache.json", folder),
                            xasprintf("%s/plugins.xml", folder)};
}

// S_IFLNK and the like, or 0 when nothing has the name.
static mode_t type_of(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static char *plugins_xml(const OvPluginFolder *folder)
{
    Text xml = {0};
    text_append(&xml, "<ie>\n  <plugins>\n    <plugin name=\"GPU\" location=\"");
    for (const char *at = folder->plugin; *at; at++)
        text_printf(&xml, strchr("&<>\"\t\n\r", *at) ? "&#%d;" : "%c", *at);
    text_append(&xml, "\"/>\n  </plugins>\n</ie>\n");
    return text_take(&xml);
}

// A file in the folder that writing it would replace, and that we didn't make; or NULL.
static const char *users_file(const OvPluginFolder *folder, const char *cache_path)
{
    bool is_ours = type_of(folder->plugin) == S_IFLNK;
    if (type_of(folder->plugin) && !is_ours)
        return folder->plugin;
    if (type_of(folder->cache) && !file_is_same(folder->cache, cache_path) &&
        !(is_ours && type_of(folder->cache) == S_IFLNK))
        return folder->cache;
    SCOPED char *xml = plugins_xml(folder),
                *found = file_read_text(folder->plugins_xml, MEBIBYTE, &(Error){0});
    bool is_same = found && strcmp(found, xml) == 0;
    return type_of(folder->plugins_xml) && !is_same ? folder->plugins_xml : NULL;
}

OvPluginFolder openvino_name_folder(const OvInstallation *installation, const char *cache_path,
                                    const char *place)
{
    if (place)
        return folder_at(place);
    size_t stem = strlen(cache_path) - (file_has_extension(cache_path, ".json") ? 5 : 0);
    for (int number = 1;; number++) {
        SCOPED Text name = {0};
        text_printf(&name, "%.*s-openvino-%s", (int)stem, cache_path, installation->version);
        if (number > 1)
            text_printf(&name, "-%d", number);
        OvPluginFolder folder = folder_at(name.data);
        if (!type_of(name.data) ||
            (file_is_same(folder.plugin, installation->plugin) &&
             file_is_same(folder.cache, cache_path) && !users_file(&folder, cache_path)))
            return folder;
        openvino_folder_free(&folder);
    }
}

// Another process may be making the same one.
static bool make_link(const char *target, const char *link, Error *error)
{
    if (file_is_same(link, target))
        return true;
    unlink(link);
    return symlink(target, link) == 0 || (errno == EEXIST && file_is_same(link, target)) ||
           error_errno(error, "can't make the link %s", link);
}

bool openvino_write_folder(const OvInstallation *installation, const char *cache_path,
                           const OvPluginFolder *folder, Error *error)
{
    if (!file_make_folders(folder->folder, error))
        return false;
    const char *taken = users_file(folder, cache_path);
    if (taken)
        return error_set(error, ERROR_USAGE, "that would replace %s; choose another folder", taken);
    SCOPED char *xml = plugins_xml(folder), *cache = absolute_path(cache_path);
    return make_link(installation->plugin, folder->plugin, error) &&
           make_link(cache, folder->cache, error) &&
           file_write_atomic(folder->plugins_xml, xml, strlen(xml), error);
}

char *openvino_folder_usage(const OvInstallation *installation, const OvPluginFolder *folder)
{
    // LD_PRELOAD ends a path at a space, so the loader is left to search for the name.
    SCOPED char *libraries = file_folder_of(installation->library);
    SCOPED char *search = xasprintf("%s:%s", folder->folder, libraries),
                *quoted = words_quote(search);
    SCOPED char *literal = text_trim(json_finish(cJSON_CreateString(folder->plugins_xml)));
    return xasprintf(
        "  Python:     core = openvino.Core(%s)\n"
        "  C++:        ov::Core core(%s);\n"
        "  Unchanged:  LD_PRELOAD=" GPU_PLUGIN_NAME " LD_LIBRARY_PATH=%s PROGRAM\n"
        "The program must use this same OpenVINO, %s, and be started again. If it sets\n"
        "CACHE_DIR, empty that folder first: the compiled models there keep the old choices.",
        literal, literal, quoted, installation->version);
}

void openvino_folder_free(OvPluginFolder *folder)
{
    free(folder->folder);
    free(folder->plugin);
    free(folder->cache);
    free(folder->plugins_xml);
    *folder = (OvPluginFolder){0};
}
