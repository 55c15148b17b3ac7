// What `cache merge` and the `merge` commands share.
#pragma once

#include "command/cache/read_job.h"
#include "command/cache/rows.h"
#include "context/caches.h"

// clang-format off
#define BASE_OPTION {"base", "FILE", "Their common ancestor: a three-way merge, which honours deletions", COMPLETE_PATH}
// clang-format on

#define FASTEST_REMARK                                                                          \
    "The open conflicts have a pin, or no times to compare: those must be from one device and " \
    "driver, and from unchanged kernels."

// Reads the files in the read job's arguments, and its --base.
MergeSession *merging_read(const ReadJob *read_job, Error *error);
// The row's address and `state`, each side's value, and the side that was taken, counting from 1.
cJSON *merging_row(const MergeSession *session, size_t row, Describer describer);
// Refuses a result that changes the meaning of a side that is someone else's.
bool merging_check(const MergeSession *session, const Cache *result, const CacheCheck *cache_check,
                   const Invocation *invocation, Outcome *outcome, Error *error);
// `files`, and how many rows are `open`, `settled` and `clean`.
void merging_add_summary(cJSON *data, const MergeSession *session);
