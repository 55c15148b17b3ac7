// What the catalogs say about cache entries. None of it needs a device.
#pragma once

#include "cache/lint.h"
#include "catalog/catalog.h"
#include "command/command.h"

// Catalogs never change, so any thread may use it.
typedef struct {
    const Catalog *own, *intel;
} Judge;

bool judge_init(Judge *judge, Workspace *workspace, Error *error);
// What the entry's index means, as in "block 4x2, prefetch 8, default mode", or NULL when that
// isn't known. The caller frees it.
char *judge_meaning(const Judge *judge, const Cache *cache, const CacheEntry *entry);
// Every finding, sorted.
Findings judge_lint(const Judge *judge, const Cache *cache, Glossary *glossary);
