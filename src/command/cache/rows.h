// Entries as command data, and the options that choose them.
#pragma once

#include "cache/format/lookup.h"
#include "cache/inspect/diff.h"
#include "cache/inspect/filter.h"
#include "command/command.h"
#include "context/cache/caches.h"

// clang-format off
#define FILTER_OPTIONS                                                                            \
    {"units", "N", "Only this compute-unit section"},                                             \
    {"kind", "KIND", "Only this kind of layer: conv, fc, ..."},                                   \
    {"kernel", "GLOB", "Only these kernels", COMPLETE_KERNEL},                                    \
    {"key", "GLOB", "Only these keys or hashes"},                                                 \
    {"type", "f32|f16|i8|u8", "Only layers with this input type", COMPLETE_CHOICES},              \
    {"layout", "LAYOUT", "Only layers with this input layout"},                                   \
    {"in", "BxFxYxX", "Only this input shape; any number may be *, 8..64, >=8 or <64"},           \
    {"batch", "N", "Only this batch size"},                                                       \
    {"out", "N", "Only this many output features"},                                               \
    {"k", "N|YxX", "Only this filter size"},                                                      \
    {"stride", "N|YxX", "Only this stride"},                                                      \
    {"dilation", "N|YxX", "Only this dilation"},                                                  \
    {"pad", "N|YxX", "Only this padding before"},                                                 \
    {"groups", "N", "Only this many groups"},                                                     \
    {"shadowed", NULL, "Only duplicates that an earlier entry hides"},                            \
    {"named", NULL, "Only entries whose layer is known"},                                         \
    {"pinned", NULL, "Only pinned entries"},                                                      \
    {"where", "TERMS", "More filters, as in 'index>=3 kernel!=*ref named=no device=H100 relu'"},  \
    {"finding", "CODE", "Only entries with this lint finding"}
// clang-format on

// What gives entries their layers, and their indices a meaning.
typedef struct {
    KeyNames *key_names;
    CacheCheck cache_check;
} Describer;

bool rows_describer(Context *context, Describer *describer, Error *error);

// Adds the entries that pass the FILTER_OPTIONS.
bool rows_select(const Invocation *invocation, const Cache *cache, Describer describer,
                 CacheEntries *entries, Error *error);
bool rows_have_filter(const Invocation *invocation);
bool rows_is_filter(const OptionUse *use);

// `units`, null unless the section's name is a number; and then `section`.
void rows_add_units(cJSON *object, const char *units);
// That, `kind`, `key` and `layer`.
void rows_add_address(cJSON *object, CacheAddress address, Describer describer);
// `kernel`, `index`, and `meaning`, `pinned`, `records` and `ignores_records` where they apply.
void rows_add_value(cJSON *object, const Cache *cache, const CacheEntry *entry,
                    Describer describer);
// All of these, as `cache list` gives them.
cJSON *rows_entry(const Cache *cache, const CacheEntry *entry, Describer describer);
// What one side of a conflict has at the address: `file`, `present` and the value.
cJSON *rows_side(const char *file, const Cache *cache, CacheAddress address, Describer describer);
// `added`, `removed` and `changed`, each with at most `limit` rows. Returns whether there are any.
bool rows_add_diff(cJSON *object, const Cache *a, const Cache *b, Describer describer,
                   size_t limit);

typedef struct {
    Cache *cache;
    CacheReader reader;
    int64_t units;
    Describer describer;
    Outcome *outcome;
    const char *unread; // why the reader never looks, or NULL
} LookupQuery;

// The result of `cache lookup`, but for `file` and `layer`.
void rows_add_lookup(const LookupQuery *query, Lookup *lookup);
