// The lock that every writer of a cache file holds.
#pragma once

#include "base/error.h"

// As file_lock. It also removes the temporary files of writers that were killed.
int lock_cache(const char *path, Error *error);
