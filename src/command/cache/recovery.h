// Recovery files: unsaved edits, kept in the data folder when they couldn't reach their cache.
#pragma once

#include "command/cache/drafts.h"

typedef struct {
    char *path; // of the cache
    Cache *base, *edited;
} Recovery;

// The paths of the recovery files, oldest first.
Strings recovery_list(void);
bool recovery_read(const char *file, Recovery *recovery, Error *error);
void recovery_free(Recovery *recovery);
