// The entries that a command's KEY arguments, or its --rows, mean.
#pragma once

#include "command/cache/editing.h"

typedef struct {
    char *units, *kind, *key;
    bool by_layer;  // the argument was a layer, and not a key
    bool has_layer; // `layer` is set: all but a hash have one
    Layer layer;
} Target;

// A hash, a version_2 key, or a layer's name or spec. A layer means the entry that serves it in
// the section, or else a new one; `for_intel` has that spelt as OpenVINO would ask for it.
bool target_resolve(const Editing *editing, const char *argument, bool for_intel, Target *target,
                    Error *error);
CacheAddress target_address(const Target *target);
void target_free(Target *target);

// Adds, once each, the entries in --rows and those that the keys mean; `with_duplicates` adds
// the duplicates behind the latter. A key without an entry gets a note.
bool target_entries(const Editing *editing, const Strings *keys, bool with_duplicates,
                    CacheEntries *entries, Error *error);
