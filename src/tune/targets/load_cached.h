// What a run learns from the caches' records before it starts.
#pragma once

#include "tune/run/item.h"

// Whether the record was measured with another driver, or a kernel that has changed or gone.
bool record_is_stale(const CacheRecord *record, const Device *device, const Catalog *catalog);

// Gives a prepared item its incumbents, its untuned choices, and the winners of similar layers
// as hints. A pinned record closes it.
void load_cached(TuneItem *item, const TuneRequest *request);
