// The journal: a file with one JSON line for each finished trial. docs/tuning.md gives the format.
#pragma once

#include "tune/candidate.h"

enum { JOURNAL_VERSION = 1 };
// `cache verify` adds this member to a trial that belies a record. Its value is the record's time.
#define JOURNAL_CONTRADICTS "contradicts_us"

// Where the journal of the cache at `cache_path` is, unless another is named. The caller frees it.
char *journal_path_for(const char *cache_path);

// Visits each readable line, and adds a note on those that aren't. The line lasts for the call.
// Refuses a file that is no journal at all.
typedef void JournalVisitor(const cJSON *line, void *context);
bool journal_read(const char *path, JournalVisitor *visit, void *context, Strings *notes,
                  Error *error);
// A visitor that adds a copy of each line to the array `lines`.
void journal_collect(const cJSON *line, void *lines);
// Creates the journal if need be, and cuts off a torn last line. Read it first, which refuses other
// files.
bool journal_prepare(const char *path, Error *error);
// The line is on disk when this returns. Any number of threads and processes may append at once.
bool journal_append(const char *path, const cJSON *line, Error *error);

// The caller deletes it.
cJSON *journal_line(const Candidate *candidate, const Device *device, const TrialResult *result);
TrialStatus journal_status(const cJSON *line);
