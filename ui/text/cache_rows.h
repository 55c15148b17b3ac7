// Cache entries, differences and conflicts as text, for the cache and merge commands.
#pragma once

#include "ui/text/render.h"

// Appends a string from a cache file, which must stay on its line.
void cache_append_field(const cJSON *row, const char *name, Text *text);
// Its compute units, or its section's name.
void cache_append_units(const cJSON *row, Text *text);
// "24 conv in=...", with the hash first if it has one.
void cache_append_address(const cJSON *row, Text *text);
// "kernel 12 (block 4x2)"
void cache_append_value(const cJSON *row, Text *text);
// A line for the entry, after `mark`, and one for each of its records.
void cache_append_entry(const cJSON *row, const char *mark, Text *text);
// `added`, `removed` and `changed`, and their totals.
void cache_append_diff(const cJSON *data, Text *text);
// The results of an edit, and of `cache save`.
void cache_append_edit(const cJSON *data, Text *text);
void cache_append_save(const cJSON *data, Text *text);
// An address and what each side has there.
void cache_append_conflict(const cJSON *row, Text *text);
