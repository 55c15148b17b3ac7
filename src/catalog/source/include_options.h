// What a manifest's build options say about includes: -I FOLDER, and -DMACRO="FILE".
#pragma once

#include "catalog/kernel.h"

// `condition` is for #if. It is NULL for what holds in every configuration.
typedef struct {
    char *macro; // NULL for a folder
    char *value; // the folder, or the file with its quotes or angle brackets
    char *condition;
} IncludeOption;

typedef VECTOR(IncludeOption) IncludeOptions;

// In the order that the compiler would get them. A relative folder is listed twice: as the driver
// would take it, from the current folder, and then from the manifest's. An option that would have
// the driver read a file itself becomes the kernel's defect.
IncludeOptions include_options_of(Kernel *kernel);
void include_options_free(IncludeOptions *options);
