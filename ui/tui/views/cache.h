// The Cache view's state, which its drawing and its actions share.
#pragma once

#include "ui/tui/explorer.h"
#include "ui/tui/views/cache_rows.h"

enum { CACHE_ENTRIES, CACHE_FINDINGS };

typedef struct {
    const cJSON *item;       // as `cache lint` gave it
    const CacheEntry *entry; // in the cache that was linted; NULL for a section or the file
    size_t heading;          // the row of its code
    // A heading stands before the findings of a code, and has the first one's item.
    size_t count; // of those; 0 in a finding
    bool is_open;
} ShownFinding;

typedef struct {
    View view;
    CacheRows rows;
    SortOrder order;
    bool reversed;
    Error problem; // why no cache is open

    Cache *linted;
    char *linted_path;
    cJSON *lint;
    VECTOR(ShownFinding) findings;
} CacheView;

extern const Action cache_actions[];
extern const Placeholder cache_placeholders[];
extern const ListType cache_finding_list;

// NULL when there is none.
const CacheEntry *cache_view_selected(const CacheView *view);
// Shows an entry of the open cache, clearing a filter that hides it.
void cache_view_select(CacheView *view, const CacheEntry *entry);

// The findings pane, which holds the result of `cache lint`.
void cache_findings_open(CacheView *view, const cJSON *data);
void cache_findings_close(CacheView *view);
// Returns false when no finding is selected.
bool cache_findings_draw_details(const CacheView *view, Rect pane);
void cache_findings_jump(View *base);
bool cache_findings_on_code(View *base);
void cache_findings_fold(View *base);
