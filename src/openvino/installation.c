#include "openvino/installation.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/installed.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define ADVICE                                                                                \
    "Install it with `pip install openvino`, or with `conda install -c conda-forge openvino`" \
    ", and activate that environment or name its folder with --openvino DIR"

#define OLDEST_VERSION "2024.3"
enum { OLDEST_RELEASE = 20240300 };

// Where the libraries lie, from each folder that a user may take for the installation.
static const char *const library_places[] = {
    ".",
    "libs",
    "openvino/libs",
    "*-packages/openvino/libs",
    "python3*/*-packages/openvino/libs",
    "lib*/python3*/*-packages/openvino/libs",
    "lib",
    "lib64",
    "lib/*-linux-gnu",
    "runtime/lib/*",
    "lib/intel64",
    "intel64",
};

// The paths below `folder`, whose own name is no pattern.
static Strings find_below(const char *folder, const char *place, const char *name)
{
    SCOPED Text pattern = {0};
    for (const char *at = folder; *at; at++)
        text_printf(&pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    text_printf(&pattern, "/%s/%s", place, name);
    Strings paths = {0};
    glob_t found;
    if (glob(pattern.data, 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            strings_add(&paths, found.gl_pathv[i]);
    globfree(&found);
    return paths;
}

// Files end in .so.2024.6.0, or in .so.2460. Returns 20240600 for those, and 0 for neither.
static long release_of(const char *library)
{
    char *end;
    const char *suffix = strstr(strrchr(library, '/'), ".so.");
    long first = suffix ? strtol(suffix + strlen(".so."), &end, 10) : 0;
    if (!first)
        return 0;
    if (*end != '.')
        return (2000 + first / 100) * 10000 + first / 10 % 10 * 100 + first % 10;
    long minor = strtol(end + 1, &end, 10);
    return first * 10000 + minor * 100 + (*end ? strtol(end + 1, NULL, 10) : 0);
}

// The newest in the first place that has any. Old wheels have only the C++ library.
static char *find_library(const char *folder)
{
    char *newest = NULL;
    for (size_t i = 0; i < COUNT_OF(library_places) && !newest; i++) {
        SCOPED_STRINGS Strings paths = find_below(folder, library_places[i], "libopenvino_c.so*");
        if (!paths.count)
            paths = find_below(folder, library_places[i], "libopenvino.so*");
        vector_each (path, &paths) {
            char *real = realpath(*path, NULL);
            bool is_newer = real && (!newest || release_of(real) > release_of(newest));
            free(is_newer ? newest : real);
            newest = is_newer ? real : newest;
        }
    }
    return newest;
}

// Beside the library, or in a folder named for the release.
static char *find_plugin(const char *folder, const char *version)
{
    char *path = xasprintf("%s/openvino-%s/" GPU_PLUGIN_NAME, folder, version);
    if (file_exists(path))
        return path;
    free(path);
    return xasprintf("%s/" GPU_PLUGIN_NAME, folder);
}

// Takes over `library`.
static OvInstallation *describe(char *library, const char *origin, Error *error)
{
    long release = release_of(library);
    SCOPED char *folder = file_folder_of(library);
    OvInstallation *found = xmalloc(sizeof *found);
    *found = (OvInstallation){library, .origin = origin};
    found->version = xasprintf("%ld.%ld.%ld", release / 10000, release / 100 % 100, release % 100);
    found->plugin = find_plugin(folder, found->version);
    found->cache = xasprintf("%.*scache.json",
                             (int)(strlen(found->plugin) - strlen(GPU_PLUGIN_NAME)), found->plugin);
    struct stat plugin = {0};
    bool ok = false;
    if (release < OLDEST_RELEASE)
        error_set(error, ERROR_DEVICE,
                  "the OpenVINO in %s (%s) is too old: it must be %s or later. Upgrade it with "
                  "`pip install --upgrade openvino`, or name another with --openvino DIR",
                  folder, release ? found->version : "before 2022.3", OLDEST_VERSION);
    else if (!text_starts_with(strrchr(library, '/'), "/libopenvino_c."))
        error_set(error, ERROR_DEVICE, "the OpenVINO %s in %s lacks libopenvino_c.so. " ADVICE,
                  found->version, folder);
    else if (!(ok = stat(found->plugin, &plugin) == 0))
        error_set(error, ERROR_DEVICE,
                  "the OpenVINO %s in %s has no GPU plugin. The wheel for x86-64 has it (`pip "
                  "install openvino`), and conda-forge calls it libopenvino-intel-gpu-plugin",
                  found->version, folder);
    int64_t identity[] = {release, plugin.st_size, plugin.st_mtime};
    found->build = hash_bytes(HASH_START, identity, sizeof identity);
    if (ok)
        return found;
    openvino_installation_free(found);
    return NULL;
}

// A file, the plugin's own folder and a prefix's bin are one level off, and bin/python is two.
static char *find_given(const char *given)
{
    struct stat status;
    bool is_file = stat(given, &status) == 0 && !S_ISDIR(status.st_mode);
    SCOPED char *folder = is_file ? file_folder_of(given) : xstrdup(given);
    char *library = find_library(folder);
    SCOPED_STRINGS Strings plugins = find_below(folder, ".", GPU_PLUGIN_NAME);
    SCOPED_STRINGS Strings pythons = find_below(folder, ".", "python3");
    if (!library && (plugins.count || pythons.count)) {
        SCOPED char *parent = xasprintf("%s/..", folder);
        library = find_library(parent);
    }
    return library;
}

// Only Python knows its own search path. It finds the package without importing it.
static char *find_through_python(void)
{
    // NOLINTNEXTLINE(cert-env33-c): the command is a constant.
    FILE *python = popen("cd / && python3 -c 'import importlib.util as u; "
                         "print(u.find_spec(\"openvino\").submodule_search_locations[0])' "
                         "</dev/null 2>/dev/null",
                         "re");
    char folder[4096];
    bool found = python && fgets(folder, sizeof folder, python);
    if (python)
        pclose(python);
    return found ? find_library(text_trim(folder)) : NULL;
}

static char *find_anywhere(const char **origin)
{
    static const char *const variables[][2] = {{"VIRTUAL_ENV", "the virtual environment"},
                                               {"CONDA_PREFIX", "the conda environment"},
                                               {"INTEL_OPENVINO_DIR", "INTEL_OPENVINO_DIR"}};
    static const char *const prefixes[] = {"/usr/local", "/usr", "/opt/intel/openvino"};
    char *library = NULL;
    for (size_t i = 0; i < COUNT_OF(variables) && !library; i++) {
        const char *folder = getenv(variables[i][0]);
        library = folder && *folder ? find_library(folder) : NULL;
        *origin = variables[i][1];
    }
    if (!library && (library = find_through_python()))
        *origin = "the Python on PATH";
    for (size_t i = 0; i < COUNT_OF(prefixes) && !library; i++) {
        library = find_library(prefixes[i]);
        *origin = "the system";
    }
    SCOPED_STRINGS Strings archives = find_below("/opt/intel", ".", "openvino_20*");
    for (size_t i = archives.count; i-- > 0 && !library;)
        library = find_library(archives.items[i]);
    return library;
}

OvInstallation *openvino_find(const char *folder, Error *error)
{
    if (folder && !file_exists(folder)) {
        error_set(error, ERROR_IO, "can't look for OpenVINO in %s: there is no such folder",
                  folder);
        return NULL;
    }
    const char *origin = "--openvino";
    char *library = folder ? find_given(folder) : find_anywhere(&origin);
    if (library)
        return describe(library, origin, error);
    error_set(error, ERROR_DEVICE, "there is no OpenVINO in %s. " ADVICE,
              folder ? folder
                     : "a virtual or conda environment, INTEL_OPENVINO_DIR, the Python on PATH or "
                       "the system");
    return NULL;
}

OvInstallation *openvino_installation_copy(const OvInstallation *installation)
{
    OvInstallation *copy = xmalloc(sizeof *copy);
    *copy = (OvInstallation){xstrdup(installation->library), xstrdup(installation->plugin),
                             xstrdup(installation->cache),   xstrdup(installation->version),
                             installation->origin,           installation->build};
    return copy;
}

void openvino_installation_free(OvInstallation *installation)
{
    if (!installation)
        return;
    free(installation->library);
    free(installation->plugin);
    free(installation->cache);
    free(installation->version);
    free(installation);
}
