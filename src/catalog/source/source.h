// A kernel's files, which are either built in or on this machine.
#pragma once

#include "catalog/kernel.h"

// The caller frees it.
char *source_read(const char *path, bool embedded, Error *error);
// Sets the kernel's `source`: its OpenCL C file with every include in place, so that a driver never
// reads a file, and #line marks that keep a build log true. Also gives
// the hash that the fingerprint starts from.
bool source_assemble(Kernel *kernel, uint64_t *hash, Error *error);
