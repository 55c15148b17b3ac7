// What a run starts from: the cache's records, and the journal's trials.
#pragma once

#include "tune/subject.h"

// Whether the record was measured with another driver, or a kernel that has changed or gone.
bool record_is_stale(const CacheRecord *record, const Device *device, const Catalog *catalog);

// Gives a prepared subject its incumbents, and the winners of similar layers as hints. A pinned
// record closes it.
void recall_records(Subject *subject, const TuneRequest *request);
// Gives the site's open subjects the trials that still hold.
bool recall_journal(const Subjects *subjects, const Site *site, const TuneRequest *request,
                    Task *task, Error *error);
