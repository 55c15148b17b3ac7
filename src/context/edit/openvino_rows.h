// What reading and editing the entries of OpenVINO's rows needs: a compile that survives a cache
// that crashes the plugin, and the rows that were named.
#pragma once

#include "context/openvino.h"
#include "openvino/set_entry.h"

typedef struct {
    OvCompilation *compilation; // if it has run, it stands in for `guarded`
    OvRequest request;          // with the job's cache
    OvGuardedCompile guarded;
    const OvCompiled *before;
    Strings names; // of the rows that the arguments name
    int64_t units;
    OvEdit edit;
} OvCacheJob;

// Whether a model is open, and the argument is no key, hash or spec.
bool openvino_means_row(const Context *context, const char *argument);
// With NULL `units` it is for the device's section. The caller sets the request's cache.
OvCacheJob *openvino_cache_job_new(Context *context, const char *units, Error *error);
// Accepts NULL.
void openvino_cache_job_free(OvCacheJob *job);
// On any thread: compiles, and finds the rows by their names or numbers.
bool openvino_find_rows(OvCacheJob *job, char *const *rows, size_t count, Task *task, Error *error);
// Whether the row has an edited key, or changed with the edit. `before` is NULL for a new one.
bool openvino_edit_touches(const OvCacheJob *job, const OvLayer *after, const OvLayer *before);
// The layers with an entry in the plugin's own cache, but none in the edited one.
size_t openvino_count_lost_entries(const OvCacheJob *job);
