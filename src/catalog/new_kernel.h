// Writes a kernel for a user to start from: a template, or a copy of the kind's built-in kernel.
#pragma once

#include "layer/layer.h"

typedef struct {
    const char *name, *folder;
    LayerKind kind;
    bool skeleton;                     // without the arithmetic
    char *manifest_path, *source_path; // the caller frees them, also after a failure
} NewKernel;

bool new_kernel_check_name(const char *name, Error *error);
// Refuses a file that exists.
bool new_kernel_create_file(const char *path, const char *content, Error *error);
// It makes the folder if need be, and never overwrites a file.
bool new_kernel_write(NewKernel *kernel, Error *error);
