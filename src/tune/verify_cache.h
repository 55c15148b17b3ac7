// Runs a cache's entries again, to find those that are wrong, broken or slower than they say.
#pragma once

#include "cache/cache.h"
#include "catalog/catalog.h"
#include "worker/wait.h"

typedef struct {
    const Catalog *catalog;
    const Device *device;
    Cache *cache;
    char *journal_path; // findings go there, for `tune --stale`
    Strings kernels;    // shell patterns; empty for all
    double timeout_seconds;
    double tolerance; // the share by which an entry may be slower, besides the noise
} VerifyCache;

// Adds `entries` and their counts to `report`. A cancelled verification succeeds with what it has.
bool verify_cache_run(const VerifyCache *verify_cache, Task *task, cJSON *report, Error *error);
