// What the plugin makes of the entries that it finds for a model's layers. It reports nothing
// itself: a bad entry is ignored, misread, or the end of the process.
#pragma once

#include "cache/inspect/lint.h"
#include "openvino/compile.h"

// A compile that gets past the entries which would stop it.
typedef struct {
    OvCompiled *compiled;  // a layer with such an entry, or a malformed one, has its default kernel
    CacheEntries crashing; // those that its layers find in the request's cache
    char *failure;         // how a compile failed, if one did
    bool file_crashes;     // no entry is to blame, and it was compiled with an empty cache
} OvGuardedCompile;

// Whatever the result, the caller frees `guarded`.
bool openvino_compile_guarded(const OvRequest *request, const Wait *wait, OvGuardedCompile *guarded,
                              Error *error);
void openvino_guarded_free(OvGuardedCompile *guarded);
bool openvino_entry_crashes(const OvGuardedCompile *guarded, const CacheEntry *entry);

// Of the layers that run their entry's kernel, adds the keys of those whose index is out of range
// or refused. With `only`, it looks at that layer alone.
bool openvino_find_ignored_indices(const OvRequest *request, const OvCompiled *compiled,
                                   const OvLayer *only, const Wait *wait, Strings *keys,
                                   Error *error);

// Adds the findings for the request's cache, in place of any that only a catalog's guess supports.
// `checked` is the number of layers that read the cache.
bool openvino_lint(const OvRequest *request, const Wait *wait, Findings *findings, size_t *checked,
                   Error *error);
