// Tells later tunings which records `cache verify` found wrong, broken or slower.
#pragma once

#include "measure/verify_cache.h"

// Appends each trial that contradicts its record to the journal.
bool contradictions_write(const CacheVerification *verification, const char *journal_path,
                          Error *error);
