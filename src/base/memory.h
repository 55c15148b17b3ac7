// The limits that control groups set on memory, which host_memory_bytes honours.
#pragma once

#include "base/alloc.h"

// The least limit of a process's control groups (version 1 or 2) and their ancestors, or SIZE_MAX.
// `folder` is the process's in /proc.
size_t memory_cgroup_limit(const char *folder);
