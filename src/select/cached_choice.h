// What a cache says about a layer, and whether that still applies.
#pragma once

#include "cache/format/record.h"
#include "layer/variants.h"
#include "select/choice.h"

// Reports each variant's entry, and makes the best that applies the selection's choice.
bool cached_choose(const Selector *selector, Source source, const Variants *variants,
                   Selection *selection);
// Turns a record into a choice for `choice->layer`, or says why it doesn't apply.
bool cached_validate(const Selector *selector, const CacheRecord *record, Choice *choice,
                     Error *problem);
// What has changed since the record was measured, or NULL. The caller frees it.
char *cached_staleness(const CacheRecord *record, const Kernel *kernel, const Device *device);
// Whether the record was measured with another driver, or a kernel that has changed or gone.
bool record_is_stale(const CacheRecord *record, const Device *device, const Catalog *catalog);
