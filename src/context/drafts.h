// The inside of OpenCaches, for the cache commands.
#pragma once

#include "context/caches.h"

typedef struct {
    Draft *draft;
    char *identity;    // its absolute path, through any links
    Strings recovered; // the recovery files whose edits it holds, to remove once they are saved
    bool save_failed;  // the last time that it was tried
} OpenFile;

typedef struct {
    const char *text;
    Cache *cache; // NULL if it can't be read
} OfflineCache;

struct OpenCaches {
    char *named; // the current cache's path; NULL for the device's own
    char *tuned; // where winners go, in the same way; a cache opened to be read is only `named`
    bool named_is_new; // `cache open` has said that it doesn't exist yet
    VECTOR(OpenFile) files;
    VECTOR(OfflineCache) offline;
    KeyNames *key_names;
    bool names_loaded;
    MergeSession *merge;
};

// NULL when the file isn't open.
OpenFile *drafts_find(const OpenCaches *caches, const char *path);
// Takes over the draft and makes it current. If its file is open already, that one stays instead.
Draft *drafts_make_current(OpenCaches *caches, Draft *draft);
// Has tuning store its winners in the current one.
void drafts_tune_current(OpenCaches *caches);
// The current one, for commands that only read. The device's own file starts empty, but a named one
// that is missing is likely mistyped.
const Draft *drafts_for_reading(Context *context, Error *error);
// Saves it, creating the data folder if it belongs there.
bool drafts_save(OpenFile *file, SaveChoice choice, Error *error);
// The same, but a conflict is an error.
bool drafts_save_or_fail(OpenFile *file, Error *error);
// Removes the recovery files that it came from.
void drafts_forget_recovery(OpenFile *file);
// The caller frees it.
char *drafts_identity(const char *path);
// Where decoded names are kept. The caller frees it.
char *drafts_names_path(void);
