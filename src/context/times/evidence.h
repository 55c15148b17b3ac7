// What measurements say of a row's choice: how it compares with the best of the others.
#pragma once

#include "base/statistics.h"
#include "context/times/timed_row.h"

typedef struct {
    RowTime own;            // without a time when the choice has none
    const KnownTime *fault; // the choice's latest measurement, if that failed; or NULL
    // The fastest other kernel or, where there is no other, the default or the next configuration.
    const KnownTime *rival; // NULL when none is timed
    bool rival_is_own_kernel, rival_in_other_variant;
    Margin margin;          // when there are both
    size_t others, untimed; // usable kernels
} Evidence;

// The row is updated, and has the keys of all its variants. `usable` names kernels.
Evidence evidence_find(const TimedRow *row, const KnownTimes *known, const Strings *usable);
// "1.42x faster than the next, conv_x, measured today". `times` is the sign after the factor. The
// caller frees it.
char *evidence_describe(const Evidence *evidence, const char *times, time_t now);
// "today", "yesterday", "3 days ago" or "on 2026-03-01", by the local calendar. The caller frees
// it.
char *evidence_date(time_t at, time_t now);
