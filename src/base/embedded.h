// The files that are built into the program: kernels, offline caches, examples and the report.
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; // as in the source tree: "kernels/conv/conv_ref.cl"
    const char *text;
} EmbeddedFile;

// Sorted by path, and ended by a NULL one.
extern const EmbeddedFile embedded_files[];

// NULL when there is no such file.
const char *embedded_text(const char *path);
