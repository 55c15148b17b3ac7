// The journal: a file with one line for each finished trial, which any number of threads and
// processes may append to at once.
#pragma once

#include "base/task.h"
#include "tune/journal/line.h"

// Where the journal of the cache at `cache_path` is, unless another is named. The caller frees it.
char *journal_path_for(const char *cache_path);

// The line lasts for the call.
typedef void JournalVisitor(const cJSON *line, void *context);

// Visits each trial, and adds a note on the lines that are none. `visit` and `notes` may be NULL.
// A file that is no journal at all is an ERROR_INPUT.
bool journal_read(const char *path, const Task *task, JournalVisitor *visit, void *context,
                  Strings *notes, Error *error);
// The same for the file's last `most_bytes`, without waiting for its writers. It visits what it can
// read, and reports nothing.
void journal_read_end(const char *path, size_t most_bytes, const Task *task, JournalVisitor *visit,
                      void *context);

// These two cut off a torn last line, so read the file first, which refuses what is no journal.

// Creates the journal and its folder if need be.
bool journal_prepare(const char *path, Error *error);
// The line is on disk when this returns.
bool journal_append(const char *path, const cJSON *line, Error *error);
