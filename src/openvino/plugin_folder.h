// The plugin reads the cache.json beside the path that it was loaded by. So a folder with a link to
// it, a cache and a plugins.xml makes a program read that cache, with the installation untouched.
#pragma once

#include "cache/cache.h"
#include "openvino/installation.h"

typedef struct {
    char *folder, *plugin, *cache, *plugins_xml; // absolute paths
} OvPluginFolder;

// Names the files of the folder at `place`, and writes nothing. With a NULL place it is beside the
// cache, under the first name that is free or has served this cache and installation before.
OvPluginFolder openvino_name_folder(const OvInstallation *installation, const char *cache_path,
                                    const char *place);
// Creates the folder, or brings it up to date. Its cache.json is a link to `cache_path`, so it
// follows every save, or is that file itself. Refuses to replace a file that it didn't make.
bool openvino_write_folder(const OvInstallation *installation, const char *cache_path,
                           const OvPluginFolder *folder, Error *error);
// How to make a program use it, as lines for the user. The caller frees them.
char *openvino_folder_usage(const OvInstallation *installation, const OvPluginFolder *folder);
void openvino_folder_free(OvPluginFolder *folder);
