// The folder that lets the user's OpenVINO program read the current cache.
#pragma once

#include "context/cache/caches.h"
#include "openvino/plugin_folder.h"

typedef struct {
    OvPluginFolder files;
    char *usage; // lines for the user
} ProgramFolder;

// Has it made: now, or when the cache's edits are saved. A `place` other than NULL needs a saved
// cache. The caller frees the zeroed `folder`, whatever the result.
bool program_folder_provide(Context *context, const char *place, ProgramFolder *folder,
                            Error *error);
// Saving the draft then makes no folder.
void program_folder_cancel(Context *context, const Draft *draft);
void program_folder_free(ProgramFolder *folder);
