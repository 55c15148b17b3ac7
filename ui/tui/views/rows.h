// The Layers view while it shows rows that aren't tunescope's own layers. It knows them only by the
// results of `layers` and `explain`, so it serves every kind of row.
#pragma once

#include "cache/cache.h"
#include "context/times/timed_row.h"
#include "ui/tui/views/layers.h"

typedef struct {
    const cJSON *candidate, *config; // in an explanation; the second may be NULL
} RowCandidate;

typedef struct {
    const cJSON *layer; // in the listing
    cJSON *explanation; // NULL until it has been asked for
} ListedRow;

typedef struct {
    int64_t index;
    char *values, *reason; // as JSON; NULL unless it failed
    RowTime time;
    bool runs, is_default;
} TriedConfig;

typedef struct {
    View view;
    cJSON *listing;
    VECTOR(ListedRow) rows;
    bool has_entries;       // and so other kernels as candidates
    bool is_current;        // otherwise the rows, if any, are those from before a change
    char *problem;          // why there are none
    bool problem_is_device; // so that another device may help

    VECTOR(RowCandidate) candidates;
    VECTOR(TriedConfig) configs; // in their place, for rows without entries
    double scale_us;             // of their bars, as they were last drawn
    size_t shown_row;            // whose candidates those are, or NO_ROW
    size_t explained_row;        // that `explain` is running for, or NO_ROW
    char *explain_problem;       // it isn't tried again unasked
} RowsView;

extern const Action rows_actions[];
extern const Placeholder rows_placeholders[];

// NULL when there is none.
const cJSON *rows_view_layer(const View *view);
const RowCandidate *rows_view_candidate(const View *view);
// Whether the selected row has candidates to ask for.
bool rows_view_explains(const View *view);

// After the rows or their times have changed.
void rows_view_set_columns(View *view);

// An empty one when there is none.
const TimedRow *rows_view_timed(const RowsView *view, size_t row);
// Whether they can have any, of either sort.
bool rows_view_has_candidates(const RowsView *view);

// rows_details.c
Style rows_entry_style(const cJSON *layer);
void rows_view_draw_details(const RowsView *view, Rect pane);

// rows_configs.c
extern const ListType tried_config_list;
void rows_view_list_configs(RowsView *view);
void rows_view_forget_configs(RowsView *view);
// The selected one, while its pane has the focus; else NULL.
const TriedConfig *rows_view_config(const View *base);

// rows_queries.c: keeping up with the workspace.
bool rows_view_update(View *base);
bool rows_view_on_result(View *base, const Result *result);
// Drops the errors, so that what failed is tried again.
void rows_view_retry(View *base);
void rows_view_clear(View *base);

// From an entry of the open cache to the first row that finds it.
void jump_to_row(View *view, const CacheEntry *entry);
