#include "openvino/plugin_folder.h"

#include "base/file.h"
#include "openvino/protocol.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The real path of the nearest folder that exists, at or above `path`.
static char *existing_folder(const char *path)
{
    struct stat status;
    char *at = file_follow_links(path);
    while (stat(at, &status) != 0 || !S_ISDIR(status.st_mode)) {
        char *parent = file_folder_of(at);
        bool is_top = strcmp(parent, at) == 0;
        free(at);
        at = parent;
        if (is_top)
            break;
    }
    char *real = realpath(at, NULL);
    free(at);
    return real;
}

bool openvino_owns_path(const OvInstallation *installation, const char *path)
{
    SCOPED char *folder = existing_folder(path);
    char *own[] = {existing_folder(installation->library), existing_folder(installation->plugin)};
    bool owns = false;
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        owns |= folder && own[i] && strcmp(folder, own[i]) == 0;
        free(own[i]);
    }
    return owns;
}

static bool write_xml(const OvPluginFolder *folder, Error *error)
{
    SCOPED Text xml = {0};
    text_append(&xml, "<ie>\n  <plugins>\n    <plugin name=\"GPU\" location=\"");
    for (const char *at = folder->plugin; *at; at++)
        text_printf(&xml, strchr("&<>\"\t\n\r", *at) ? "&#%d;" : "%c", *at);
    text_append(&xml, "\"/>\n  </plugins>\n</ie>\n");
    return file_write_atomic(folder->plugins_xml, xml.data, xml.length, error);
}

static bool refuse_installation(const char *path, Error *error)
{
    return error_set(error, ERROR_USAGE,
                     "%s is part of an OpenVINO installation, which is never written to: name "
                     "another folder",
                     path);
}

static bool link_plugin(const OvInstallation *installation, const OvPluginFolder *folder,
                        Error *error)
{
    struct stat status;
    if (lstat(folder->plugin, &status) == 0 && !S_ISLNK(status.st_mode))
        return refuse_installation(folder->folder, error);
    unlink(folder->plugin);
    return symlink(installation->plugin, folder->plugin) == 0 ||
           error_errno(error, "can't make the link %s", folder->plugin);
}

bool openvino_write_folder(const OvInstallation *installation, const Cache *cache, const char *path,
                           OvPluginFolder *folder, Error *error)
{
    *folder = (OvPluginFolder){0};
    if (openvino_owns_path(installation, path))
        return refuse_installation(path, error);
    if (!file_make_folders(path, error))
        return false;
    if (!(folder->folder = realpath(path, NULL)))
        return error_errno(error, "can't open %s", path);
    folder->plugin = xasprintf("%s/" GPU_PLUGIN_NAME, folder->folder);
    folder->cache = xasprintf("%s/cache.json", folder->folder);
    folder->plugins_xml = xasprintf("%s/plugins.xml", folder->folder);
    // Its cache.json may be a link to the installed one.
    bool ok = (!cache || !openvino_owns_path(installation, folder->cache) ||
               refuse_installation(folder->cache, error)) &&
              link_plugin(installation, folder, error) &&
              (!cache || cache_write(cache, folder->cache, error)) && write_xml(folder, error);
    if (!ok)
        openvino_folder_free(folder);
    return ok;
}

char *openvino_folder_usage(const OvInstallation *installation, const OvPluginFolder *folder)
{
    SCOPED char *libraries = file_folder_of(installation->library);
    char *usage = xasprintf(
        "In Python: core = openvino.Core(\"%s\")\n"
        "In C++: ov::Core core(\"%s\");\n"
        "For a program that you can't change: LD_PRELOAD='%s' LD_LIBRARY_PATH='%s'\n"
        "If the program sets CACHE_DIR, empty that folder: its compiled models keep the old "
        "choices.",
        folder->plugins_xml, folder->plugins_xml, folder->plugin, libraries);
    return usage;
}

void openvino_folder_free(OvPluginFolder *folder)
{
    free(folder->folder);
    free(folder->plugin);
    free(folder->cache);
    free(folder->plugins_xml);
    *folder = (OvPluginFolder){0};
}
