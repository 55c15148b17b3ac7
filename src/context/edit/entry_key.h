// The entries that a KEY, or a list of rows, means.
#pragma once

#include "context/edit/editor.h"

typedef struct {
    char *units, *kind, *key;
    bool by_layer;  // the argument was a layer, and not a key
    bool has_layer; // `layer` is set: all but a hash have one
    Layer layer;
} EntryKey;

typedef enum {
    TO_SET_OURS,
    TO_SET_INTELS, // the layer is spelt as Intel's programs ask for it
    TO_REMOVE,
    TO_PIN,
} KeyPurpose;

// A hash, a version_2 key, or a layer's name or spec. A layer means its place in the section, and
// is refused if the edit would reach another layer from there. Whatever the result, the caller
// frees `found`.
bool entry_key_resolve(const CacheEditor *editor, const char *argument, KeyPurpose purpose,
                       EntryKey *found, Error *error);
CacheAddress entry_key_address(const EntryKey *found);
void entry_key_free(EntryKey *found);

// Adds, once each, the entries in `rows` ("3,7-9", or NULL) and those that the keys mean; TO_REMOVE
// adds the duplicates behind the latter. A key without an entry gets a note.
bool entry_key_select(const CacheEditor *editor, const char *rows, const Strings *keys,
                      KeyPurpose purpose, CacheEntries *entries, Strings *notes, Error *error);
