// A merge of cache files, whose conflicts may be settled one by one.
#pragma once

#include "base/task.h"
#include "cache/edit/replace_file.h"
#include "cache/merge/merge.h"
#include "catalog/catalog.h"

typedef struct {
    Merge *merge;
    Strings paths; // of its sides
    char *base_path;
    bool unsaved; // a pick or a policy since the last `merge save`
} MergeSession;

// Reads the files. `base_path` may be NULL. The catalog tells which times are stale.
MergeSession *merge_session_open(const Strings *paths, const char *base_path,
                                 const Catalog *catalog, Task *task, Error *error);
void merge_session_free(MergeSession *session);
// The row counts from 1. The side is a file or its number; 0 opens the conflict again.
bool merge_session_pick(MergeSession *session, const char *row_word, const char *side_word,
                        Error *error);
// Refuses a result, for the file `output` or NULL, that changes the meaning of a side that is
// someone else's.
bool merge_session_check(const MergeSession *session, const Cache *result, const Catalog *catalog,
                         const char *output, Strings *notes, Error *error);
// Writes the result. If that replaces a side, what was stored there since it was read stays.
bool merge_session_save(MergeSession *session, const Cache *result, const CacheOutput *output,
                        size_t *entries, Error *error);
