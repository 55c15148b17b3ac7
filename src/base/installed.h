// Keeping out of installations of OpenVINO, whichever one is in use. A package manager owns their
// files, and conda's are hard links that other environments share.
#pragma once

#include "base/error.h"

#define GPU_PLUGIN_NAME "libopenvino_intel_gpu_plugin.so"

// Refuses a file or folder, which may not exist yet, that lies among OpenVINO's libraries or in its
// Python package. It follows links. Writing a file, locking one and making a folder all call it.
bool file_check_not_installed(const char *path, Error *error);
