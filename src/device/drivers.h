// The OpenCL drivers that the ICD loader would load, found without loading any.
#pragma once

#include "base/vector.h"

// Adds each driver's library, and a line to `problems` for each .icd file that names none.
void drivers_find(Strings *libraries, Strings *problems);
// This process's environment, changed so that the loader sees only that library; unchanged for
// NULL.
Strings drivers_environment(const char *library);
// The folder, file or library where the loader is told to look.
const char *drivers_place(void);
// The ICD loader that this program is linked with. The caller frees it.
char *drivers_loader_path(void);
// What to install, for a machine without a device.
extern const char drivers_advice[];
