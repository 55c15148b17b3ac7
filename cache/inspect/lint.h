// What is wrong with a cache. docs/caches.md lists the codes, which never change.
#pragma once

#include "cache/inspect/key_names.h"

typedef enum {
    LINT_BYTE_ORDER_MARK,
    LINT_MALFORMED_SECTION,
    LINT_SECTION_NAME,
    LINT_REPEATED_SECTION,
    LINT_MALFORMED_ENTRY,
    LINT_MALFORMED_KEY,
    LINT_MALFORMED_RECORDS,
    LINT_CONFLICTING_DUPLICATE,
    LINT_SHADOWED_DUPLICATE,
    LINT_HIDDEN_BY_VERSION_2,
    LINT_UNREACHABLE,
    LINT_EDITED_RECORDS,
    LINT_UNKNOWN_KERNEL,
    LINT_UNSUPPORTED_LAYER,
    LINT_INDEX_RANGE,
    LINT_NEVER_READ,
    LINT_STALE_WINNER, // takes its problem
    // These take a model, and the installed plugin.
    LINT_CRASHES_PLUGIN,
    LINT_ARBITRARY_CONFIGURATION,
    LINT_IGNORED_ENTRY,
    LINT_IGNORED_INDEX,
    LINT_CODE_COUNT,
} LintCode;

typedef struct {
    LintCode code;
    bool is_error;               // else a warning
    const CacheSection *section; // NULL for the file as a whole
    const CacheEntry *entry;     // NULL for a file or a section
    char *message;
    bool is_for_cldnn; // the section is one that clDNN reads
} Finding;

typedef VECTOR(Finding) Findings;

extern const Names lint_code_names;

static inline bool lint_needs_plugin(LintCode code)
{
    return code >= LINT_CRASHES_PLUGIN;
}

// Adds all that can be told without a catalog; select/cache_check.h adds the rest.
void lint_cache(const Cache *cache, KeyNames *key_names, Findings *findings);
// The part of that for a key which names no layer that we know.
void lint_key(const CacheEntry *entry, Findings *findings);
// What to do about it, in a sentence.
const char *lint_fix(const Finding *finding);

void findings_add(Findings *findings, LintCode code, bool is_error, const CacheEntry *entry,
                  const char *format, ...) PRINTF_LIKE(5, 6);
// Errors first, then by code and fix, then in the order of the file.
void findings_sort(Findings *findings);
void findings_free(Findings *findings);
