// The OpenVINO that the user has installed. Nothing here loads it, or writes into it.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    char *library, *plugin; // libopenvino_c, and the GPU plugin; absolute paths
    char *cache;            // the cache.json beside the plugin, which may be missing
    char *version;          // "2024.6.0"
    const char *origin;     // how it was found: "the virtual environment"
    uint64_t build;         // differs between builds of the plugin
} OvInstallation;

// In `folder`, which may be any level from a prefix down to the libraries. With NULL: in the
// virtual environment, the conda prefix, INTEL_OPENVINO_DIR, the Python on PATH, or the system.
OvInstallation *openvino_find(const char *folder, Error *error);
OvInstallation *openvino_installation_copy(const OvInstallation *installation);
void openvino_installation_free(OvInstallation *installation);
