// Timed rows, sorted and grouped.
#pragma once

#include "base/statistics.h"
#include "context/times/timed_row.h"

// All but the row, the kernel and the name put the largest first, and the untimed last.
typedef enum {
    ROW_SORT_ROW,
    ROW_SORT_TIME,
    ROW_SORT_HEADROOM, // the time to gain
    ROW_SORT_KERNEL,
    ROW_SORT_NAME,
    ROW_SORT_CHANGE, // from the baseline, in either direction
    ROW_SORT_SHARE,  // which gives the order of the time
} RowSort;

typedef enum {
    GROUP_NONE,
    GROUP_EQUAL,
    GROUP_BY_KERNEL,
    GROUP_BY_KIND,
    GROUPING_COUNT
} RowGrouping;

// One row, or several that are folded into one. Each sum is over the rows that have the figure.
typedef struct {
    size_t row; // that stands for it: the slowest, or else the first
    size_t count, timed;
    RowTime time;        // of one launch of each
    double total_us;     // of all their launches, like the time to gain and the last two
    double flops, bytes; // of the timed rows
    Headroom headroom;
    double rated_us;                 // the time of the rows that have a headroom
    size_t compared;                 // rows with a time now, and one in the baseline
    double compared_us, baseline_us; // the baseline's times of those, and of all that it has
    RowTime compared_now, compared_before;
} RowGroup;

// A zeroed one is empty. It owns its rows.
typedef struct {
    VECTOR(TimedRow) rows;
    RowSort sort;
    RowGrouping grouping;

    // Set by row_table_arrange.
    VECTOR(RowGroup) groups; // in order
    VECTOR(size_t) group_of; // for each row, a position among those
    RowGroup total;
} RowTable;

extern const Names row_sort_names, row_grouping_names;

void row_table_arrange(RowTable *table);
// Both: timed_row_update for each row, and the above.
void row_table_update(RowTable *table, const TimeSources *sources);
// It keeps the sort and the grouping.
void row_table_clear(RowTable *table);
// Now against the baseline, for a group with compared rows.
Margin row_group_change(const RowGroup *group);
