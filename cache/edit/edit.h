// Changes to a cache, gathered and then spliced into its text. All else keeps its bytes.
#pragma once

#include "base/json.h"
#include "cache/cache.h"

typedef struct Edit Edit;

// The cache must outlive the edit. Each entry or address may be changed once.
Edit *edit_begin(const Cache *cache);
// To clDNN, a flat section's mere presence matters. Takes over the names of those that the result
// is to have: one of them stays when it is emptied, and a new section is flat only if it is among
// them.
void edit_keep_flat(Edit *edit, Strings names);
// Gives the address this JSON value, without white space: in the entry that takes effect, or in a
// new one at the end of its section. NULL removes that entry and its duplicates.
void edit_set(Edit *edit, CacheAddress address, const char *value);
// The same with the value of an entry of `source`, or with none for a NULL entry.
void edit_copy(Edit *edit, CacheAddress address, const Cache *source, const CacheEntry *entry);
// The address's new value as a tree, for a caller that builds it up in several steps. It is NULL at
// first and must be set; the edit then owns it. The pointer is valid until the next call.
cJSON **edit_staged_value(Edit *edit, CacheAddress address);
// These two change that very entry. A section goes with its last entry.
void edit_replace(Edit *edit, const CacheEntry *entry, const char *value);
void edit_remove(Edit *edit, const CacheEntry *entry);
// Removes a flat section that has no entries.
void edit_remove_section(Edit *edit, const CacheSection *section);
// The entries added, removed or given another value so far.
size_t edit_count(const Edit *edit);
// Frees the edit.
Cache *edit_finish(Edit *edit);
