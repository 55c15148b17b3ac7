// The entries that a command's KEY arguments, or its --rows, mean.
#pragma once

#include "command/cache/editing.h"

typedef struct {
    char *units, *kind, *key;
    bool by_layer;  // the argument was a layer, and not a key
    bool has_layer; // `layer` is set: all but a hash have one
    Layer layer;
} Target;

typedef enum {
    TO_SET_OURS,
    TO_SET_INTELS, // the layer is spelt as Intel's programs ask for it
    TO_REMOVE,
    TO_PIN,
} Purpose;

// A hash, a version_2 key, or a layer's name or spec. A layer means its place in the section, and
// is refused if the edit would reach another layer from there.
bool target_resolve(const Editing *editing, const char *argument, Purpose purpose, Target *target,
                    Error *error);
CacheAddress target_address(const Target *target);
void target_free(Target *target);

// Adds, once each, the entries in --rows and those that the keys mean; TO_REMOVE adds
// the duplicates behind the latter. A key without an entry gets a note.
bool target_entries(const Editing *editing, const Strings *keys, Purpose purpose,
                    CacheEntries *entries, Error *error);
