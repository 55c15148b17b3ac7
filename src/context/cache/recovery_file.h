// The format of recovery files, which man/tunescope-cache.5 describes.
#pragma once

#include "cache/edit/draft.h"
#include "context/cache/merge_session.h"
#include "layer/list.h"

typedef struct {
    char *entry;       // as cache_address_name has it; a script knows only the row
    int64_t row, side; // both count from 1
} RecoveryPick;

typedef struct {
    char *path; // of the cache, or NULL
    Cache *base, *edited;

    bool has_layers;
    LayerList layers;

    Strings sides; // of the merge, if there is one
    char *merge_base;
    VECTOR(RecoveryPick) picks;
} Recovery;

// What a file holds for the draft of the cache at `path`. The caller frees it.
char *recovery_text(const Draft *draft, const char *path);
// The same for layers and a merge, either of which may be NULL.
char *recovery_session_text(const LayerList *layers, const MergeSession *session);
// It also reads the scripts that version 0.1 kept layers and merges in.
bool recovery_read(const char *file, Recovery *recovery, Error *error);
void recovery_free(Recovery *recovery);
