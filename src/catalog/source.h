// A kernel's files, which are either built in or on this machine.
#pragma once

#include "base/error.h"

// The caller frees both results.
char *source_read(const char *path, bool embedded, Error *error);
// The OpenCL C file with each #include "FILE" in place, and #line marks that keep a build log true.
char *source_assemble(const char *path, bool embedded, Error *error);
