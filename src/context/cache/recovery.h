// Unsaved work, kept in the data folder when there is nobody to ask, as after a hang-up or a failed
// save. A file stays until its work is saved or dropped.
#pragma once

#include "context/cache/caches.h"

typedef enum { UNSAVED_CACHE, UNSAVED_MERGE, UNSAVED_LAYERS, UNSAVED_COUNT } Unsaved;

// A file holds either the edits of one cache, or the layers and the merge.
typedef enum { RECOVERY_CACHE, RECOVERY_SESSION } RecoveryKind;

bool context_has_unsaved(const Context *context, Unsaved kind);
// Keeps all that is unsaved. Returns what became of it, for the user, or NULL when there was
// nothing. The caller frees it.
char *recovery_keep(Context *context);
// A sentence that offers what an earlier run left, or NULL. The caller frees it.
char *recovery_offer(const Context *context, RecoveryKind kind);
// Adds the files that the context hasn't recovered yet, oldest first.
void recovery_add_waiting(const Context *context, RecoveryKind kind, Strings *files);

typedef struct {
    const Draft *draft; // the current cache, if the file had its edits
    bool layers, merge;
    Strings notes; // the caller frees them
} Recovered;

// Brings the file's work back, unsaved. Refuses to replace other unsaved layers or picks.
bool recovery_restore(Context *context, const char *file, Recovered *recovered, Error *error);
bool recovery_discard(const char *file, Error *error);
// Ignores errors, and frees the list.
void recovery_discard_all(Strings *files);
// Discards the files that the layers and the merge came from, once neither is unsaved.
void recovery_discard_saved(Context *context);
