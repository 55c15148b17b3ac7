// Finds tunescope-worker, the program that worker processes run.
#pragma once

#include "base/error.h"

// scripts/stamp-worker writes these two.

// Equal in a worker and its parent only when both were built from the same sources.
extern const char worker_build_stamp[];
// Where to look, from the folder of the program or library that holds this code. Ends with NULL.
extern const char *const worker_folders[];

enum { WORKER_LOWEST_DESCRIPTOR = 10 };

// The worker of this build, or -1. It stays open, so that a long run survives an upgrade; its
// number is at least WORKER_LOWEST_DESCRIPTOR.
int worker_executable(Error *error);
// The path of a file that is installed beside it. The caller frees it.
char *worker_file_beside(const char *name, Error *error);
