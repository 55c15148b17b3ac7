// A tuning cache: its text, and an index of the entries in it. A Cache never changes, so threads
// may share it; an edit makes a new one. man/tunescope-cache.5 describes the formats.
#pragma once

#include "base/error.h"
#include "base/names.h"

#define MOST_CACHE_BYTES ((size_t)1 << 30)

// The kind of section for the winners of problems, which are no layers.
#define PROBLEM_SECTION "PROBLEM"

typedef struct Cache Cache;

typedef enum { FORMAT_FLAT, FORMAT_VERSIONED, FORMAT_MIXED } CacheFormat;

// What a lookup asks for. Entries with the same address are duplicates.
typedef struct {
    const char *units;
    const char *kind; // "CONVOLUTION" for a version_2 key; NULL for a hash
    const char *key;
} CacheAddress;

// Where a member of an object lies in the text.
typedef struct {
    uint32_t start, value, end; // its name, its value, and just past that
    uint32_t comma;             // the one that follows it, or 0
} Span;

// An object above the entries: the root, a version, a compute-unit count or a kind.
typedef struct CacheSection {
    const struct CacheSection *parent; // NULL for the root
    const char *name;
    const char *version;      // "flat", "version_1" or "version_2"; NULL for the root
    const char *units, *kind; // NULL above their level
    bool is_object;
    bool repeated; // OpenVINO finds another section of this name first, and never reads this one
    size_t number; // its position among the cache's sections
    size_t members;
    Span span, last_member;
} CacheSection;

typedef struct CacheEntry {
    const CacheSection *section;
    const char *key;
    const char *kernel; // NULL when the value doesn't start with a name and an integer
    int64_t index;
    const struct CacheEntry *shadowed_by;    // the duplicate that takes effect, or NULL
    const struct CacheEntry *next_duplicate; // the next one that it comes before, or NULL
    bool extended;                           // the value has more than two elements
    Span span;
} CacheEntry;

typedef VECTOR(const CacheEntry *) CacheEntries;

extern const Names cache_format_names;

// Takes over `text`. `origin` names it in errors. Empty text is an empty cache.
Cache *cache_parse(Text *text, const char *origin, Error *error);
// Takes over text that was made by editing a cache, and so is JSON.
Cache *cache_from_edited_text(Text *text);
Cache *cache_from_string(const char *string, const char *origin, Error *error);
// Another reference, to be released in its turn. Both accept NULL.
Cache *cache_retain(const Cache *cache);
void cache_release(Cache *cache);
#define SCOPED_CACHE __attribute__((cleanup(cache_release_scoped)))
static inline void cache_release_scoped(Cache **cache)
{
    cache_release(*cache);
}

// With `may_be_missing`, a file that isn't there is an empty cache.
Cache *cache_read(const char *path, bool may_be_missing, Error *error);
// The same for a file that may be missing, but if it still holds `known`, that is not parsed again.
Cache *cache_read_again(const char *path, const Cache *known, Error *error);
// The lock that every writer holds: a descriptor to close, or -1. It also removes the temporary
// files of writers that were killed.
int cache_lock(const char *path, Error *error);
// Replaces the file in one step. Refuses a cache that would be too large to read again.
bool cache_write(const Cache *cache, const char *path, Error *error);

const Text *cache_text(const Cache *cache);
bool cache_has_text(const Cache *cache, const Text *text);
bool cache_same_text(const Cache *a, const Cache *b);
// Whether the text starts with a byte-order mark.
bool cache_has_bom(const Cache *cache);
// An empty cache is versioned.
CacheFormat cache_format(const Cache *cache);

// Entries and sections, in the order of the file. They live as long as the cache.
size_t cache_count(const Cache *cache);
const CacheEntry *cache_entry(const Cache *cache, size_t position);
size_t cache_position(const Cache *cache, const CacheEntry *entry);
// The entry after that one, the first for NULL, and NULL after the last.
const CacheEntry *cache_next(const Cache *cache, const CacheEntry *entry);
#define cache_each(entry, cache) \
    for (const CacheEntry *(entry) = NULL; ((entry) = cache_next(cache, entry));)
size_t cache_section_count(const Cache *cache);
const CacheSection *cache_section(const Cache *cache, size_t position);

// The section, at the entries' level, that readers look in for the address; or NULL.
const CacheSection *cache_find_section(const Cache *cache, CacheAddress address);
static inline bool section_is_of_problems(const CacheSection *section)
{
    return text_equal(section->kind, PROBLEM_SECTION);
}
// Whether the section is at the entries' level.
bool section_holds_entries(const CacheSection *section);

CacheAddress cache_address(const CacheEntry *entry);
// One string for the address, as a key in a Map. The caller frees it.
char *cache_address_name(CacheAddress address);
// The entry that takes effect, or NULL.
const CacheEntry *cache_find(const Cache *cache, CacheAddress address);
// The same for the address of another cache's entry, when walking through that cache. The
// cursor, 0 at first, makes it quick wherever the two are in the same order.
const CacheEntry *cache_find_next(const Cache *cache, const CacheEntry *like, size_t *cursor);
// The entry's value as JSON without white space. The caller frees it.
char *cache_value(const Cache *cache, const CacheEntry *entry);
// The same for the entry that takes effect at the address; NULL when there is none.
char *cache_value_at(const Cache *cache, CacheAddress address);
// Whether the two have the same value. Either entry may be NULL.
bool cache_same_value(const Cache *a, const CacheEntry *in_a, const Cache *b,
                      const CacheEntry *in_b);
// The same for the entries that take effect at the address.
bool cache_same_at(const Cache *a, const Cache *b, CacheAddress address);

// The first of the duplicates behind it that names another kernel or index, or NULL.
const CacheEntry *cache_conflicting_duplicate(const CacheEntry *entry);

// Whether the text is an unsigned 64-bit number, written as lookups write it. `value` may be NULL.
bool cache_parse_number(const char *text, uint64_t *value);
