#include "ui/tui/views/cache_rows.h"

#include <poll.h>
#include <string.h>

typedef struct RowsQuery {
    Cache *cache;
    KeyNames *key_names;
    char *text;
    SortOrder order;
    bool reversed, expired;
    Task *task;
    CacheEntries entries;
    Error error; // its message is empty unless the filter is wrong
} RowsQuery;

static void run_query(Task *task, void *context)
{
    RowsQuery *query = context;
    SCOPED_WITH(filter_free) Filter filter = {0};
    if (!filter_parse(&filter, query->text, &query->error))
        filter_free(&filter);
    filter_select(&filter, query->cache, query->key_names, &query->entries);
    if (!task_cancelled(task) && (query->order != SORT_FILE || query->reversed))
        filter_sort(&query->entries, query->key_names, query->order, query->reversed);
}

static void query_free(RowsQuery *query)
{
    if (!query)
        return;
    cache_release(query->cache);
    vector_free(&query->entries);
    free(query->text);
    free(query);
}

static bool query_matches(const RowsQuery *query, const RowsRequest *request)
{
    return query && !query->expired && query->cache == request->cache &&
           query->order == request->order && query->reversed == request->reversed &&
           strcmp(query->text, request->filter) == 0;
}

// Returns the query once its thread has ended.
static RowsQuery *collect(CacheRows *rows, bool waits)
{
    RowsQuery *query = rows->running;
    Strings no_notes = {0};
    while (query && query->task && !task_serve(query->task, &no_notes)) {
        if (!waits)
            return NULL;
        poll(&(struct pollfd){task_descriptor(query->task), POLLIN}, 1, -1);
    }
    if (query && query->task)
        task_free(query->task);
    rows->running = NULL;
    return query;
}

static void start(CacheRows *rows, const RowsRequest *request)
{
    RowsQuery *query = rows->running = xmalloc(sizeof *query);
    *query = (RowsQuery){cache_retain(request->cache), request->key_names, xstrdup(request->filter),
                         request->order, request->reversed};
    if (*request->filter || request->order != SORT_FILE || request->reversed)
        query->task = task_start(run_query, query);
    else
        run_query(NULL, query);
}

// A duplicate has no address of its own, so it can't be followed into another cache.
static const CacheEntry *same_entry_in(const Cache *cache, const Cache *old,
                                       const CacheEntry *entry)
{
    if (cache == old)
        return entry;
    return entry->shadowed_by ? NULL : cache_find(cache, cache_address(entry));
}

static void carry_marks(CacheRows *rows, Cache *cache)
{
    CacheRows old = *rows;
    rows->cache = cache;
    rows->marks = xcalloc(cache_count(cache) + 1, sizeof *rows->marks);
    rows->marked = 0;
    for (size_t i = 0; old.marked && i < cache_count(old.cache); i++) {
        const CacheEntry *entry =
            old.marks[i] ? same_entry_in(cache, old.cache, cache_entry(old.cache, i)) : NULL;
        if (entry)
            cache_rows_mark(rows, entry, true);
    }
    free(old.marks);
}

static void show_query(CacheRows *rows, RowsQuery *query, size_t *row)
{
    const CacheEntry *selected =
        *row < rows->entries.count
            ? same_entry_in(query->cache, rows->cache, rows->entries.items[*row])
            : NULL;
    // Another filter or order starts where the cursor was put; clearing a filter keeps the find.
    const RowsQuery *old = rows->shown;
    bool follows = old && old->order == query->order && old->reversed == query->reversed &&
                   (!*query->text || strcmp(old->text, query->text) == 0);
    if (query->cache != rows->cache)
        carry_marks(rows, query->cache);
    query_free(rows->shown);
    rows->shown = query;
    rows->entries = query->entries;
    text_clear(&rows->problem);
    text_append(&rows->problem, query->error.message);
    if (follows)
        *row = cache_rows_find(rows, selected, *row);
}

bool cache_rows_update(CacheRows *rows, const RowsRequest *request, bool waits, size_t *row)
{
    bool changed = false;
    for (;;) {
        if (rows->running && rows->running->task && !query_matches(rows->running, request))
            task_cancel(rows->running->task);
        bool cancelled = rows->running && task_cancelled(rows->running->task);
        RowsQuery *ended = collect(rows, waits);
        if (ended && !cancelled) {
            show_query(rows, ended, row);
            changed = true;
        } else {
            query_free(ended);
        }
        if (rows->running || !request->cache || query_matches(rows->shown, request))
            return changed;
        start(rows, request);
    }
}

int cache_rows_descriptor(const CacheRows *rows)
{
    return rows->running ? task_descriptor(rows->running->task) : -1;
}

void cache_rows_expire(CacheRows *rows)
{
    if (rows->shown)
        rows->shown->expired = true;
    if (rows->running)
        rows->running->expired = true;
}

void cache_rows_free(CacheRows *rows)
{
    query_free(collect(rows, true));
    query_free(rows->shown);
    text_free(&rows->problem);
    free(rows->marks);
}

size_t cache_rows_find(const CacheRows *rows, const CacheEntry *entry, size_t otherwise)
{
    for (size_t row = 0; entry && row < rows->entries.count; row++)
        if (rows->entries.items[row] == entry)
            return row;
    return otherwise;
}

bool cache_rows_is_marked(const CacheRows *rows, const CacheEntry *entry)
{
    return rows->marks[cache_position(rows->cache, entry)];
}

void cache_rows_mark(CacheRows *rows, const CacheEntry *entry, bool marked)
{
    bool *mark = &rows->marks[cache_position(rows->cache, entry)];
    rows->marked += (size_t)(marked - *mark);
    *mark = marked;
}

void cache_rows_append_marked(const CacheRows *rows, Text *text)
{
    const char *separator = "";
    for (size_t first = 0; first < cache_count(rows->cache); first++) {
        if (!rows->marks[first])
            continue;
        size_t last = first;
        while (rows->marks[last + 1])
            last++;
        text_printf(text, "%s%zu", separator, first + 1);
        if (last > first)
            text_printf(text, "-%zu", last + 1);
        separator = ",";
        first = last;
    }
}
