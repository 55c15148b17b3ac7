// The plugin reads the cache.json beside the path that it was loaded by. So a folder with a link to
// it, a cache and a plugins.xml makes a program read that cache, with the installation untouched.
#pragma once

#include "cache/cache.h"
#include "openvino/installation.h"

typedef struct {
    char *folder, *plugin, *cache, *plugins_xml; // absolute paths
} OvPluginFolder;

// Creates the folder, or brings it up to date, replacing its cache.json. With a NULL cache, that
// file stays as it is. Refuses a folder of an installation.
bool openvino_write_folder(const OvInstallation *installation, const Cache *cache, const char *path,
                           OvPluginFolder *folder, Error *error);
// How to make a program use it, as lines for the user. The caller frees them.
char *openvino_folder_usage(const OvInstallation *installation, const OvPluginFolder *folder);
void openvino_folder_free(OvPluginFolder *folder);
// Whether a file or folder, which may not exist yet, is among the installation's libraries.
bool openvino_owns_path(const OvInstallation *installation, const char *path);
