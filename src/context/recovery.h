// Recovery files: unsaved edits, kept in the data folder when they couldn't reach their cache.
#pragma once

#include "context/caches.h"

typedef struct {
    char *path; // of the cache
    Cache *base, *edited;
} Recovery;

// What a recovery file holds for the draft of the cache at `path`. The caller frees it.
char *recovery_text(const Draft *draft, const char *path);
bool recovery_read(const char *file, Recovery *recovery, Error *error);
void recovery_free(Recovery *recovery);
// Oldest first.
Strings recovery_files(void);
