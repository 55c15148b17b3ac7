// Loops that use every core.
#pragma once

#include <stddef.h>

// The cores that this process may use.
size_t parallel_cores(void);
// Calls `body` once for each index below `count`, on all cores, and waits for the last.
void parallel_for(size_t count, void (*body)(size_t index, void *context), void *context);
