// A selector that owns all that a command could change, so that a job's thread can use it.
#pragma once

#include "select/selector.h"

typedef struct Snapshot Snapshot;

// On the main thread.
Snapshot *snapshot_new(const Selector *selector);
// Accepts NULL.
void snapshot_free(Snapshot *snapshot);
// For one thread at a time. The first call reads the cache's records, if layers may borrow.
const Selector *snapshot_selector(Snapshot *snapshot);
// Whether the selector would make the same choices.
bool snapshot_matches(const Snapshot *snapshot, const Selector *selector);
