// A cache that is named but doesn't exist counts as empty, which must not hide a mistyped name.
#pragma once

#include "context/context.h"

// Says so, with the nearest name that exists. NULL if the cache exists, has edits, or was opened as
// a new one. The caller frees it.
char *missing_cache_note(const Context *context);
