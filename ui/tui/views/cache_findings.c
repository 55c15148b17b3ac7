// The Cache view's second pane: what `cache lint` found, by code, each finding leading to its
// entry.
#include "context/cache/caches.h"
#include "ui/text/render.h"
#include "ui/tui/views/cache.h"

#include <string.h>

// A code with more findings starts folded.
enum { FEW_FINDINGS = 3 };

void cache_findings_close(CacheView *view)
{
    list_restart(&view->view.lists[CACHE_FINDINGS], 0);
    vector_free(&view->findings);
    cJSON_Delete(view->lint);
    cache_release(view->linted);
    free(view->linted_path);
    view->linted_path = NULL;
    view->lint = NULL;
    view->linted = NULL;
    view->view.list_count = 1;
    view->view.focus = CACHE_ENTRIES;
}

void cache_findings_open(CacheView *view, const cJSON *data)
{
    cache_findings_close(view);
    view->linted = cache_retain(draft_cache(open_caches_peek(view->view.context)));
    view->linted_path = xstrdup(data_string(data, "file"));
    view->lint = cJSON_Duplicate(data_get(data, "findings"), true);
    const cJSON *item = view->lint->child;
    json_each (group, data_get(data, "groups")) {
        size_t heading = view->findings.count, count = (size_t)data_integer(group, "count");
        vector_push(&view->findings,
                    (ShownFinding){item, NULL, heading, count, count <= FEW_FINDINGS});
        for (; count--; item = item->next) {
            size_t position = (size_t)optional_integer(item, "row") - 1;
            bool has_entry = position < cache_count(view->linted);
            vector_push(&view->findings,
                        (ShownFinding){item, has_entry ? cache_entry(view->linted, position) : NULL,
                                       heading});
        }
    }
    list_restart(&view->view.lists[CACHE_FINDINGS], view->findings.count);
    view->view.list_count = 2;
    view->view.focus = CACHE_FINDINGS;
}

static const ShownFinding *selected_finding(const CacheView *view)
{
    size_t row = list_selected(&view->view.lists[CACHE_FINDINGS]);
    return row == NO_ROW ? NULL : &view->findings.items[row];
}

// A filter searches the findings themselves, folded or not.
static bool is_listed(void *owner, size_t row)
{
    const CacheView *view = owner;
    const ShownFinding *finding = &view->findings.items[row];
    return view->view.lists[CACHE_FINDINGS].filter.length
               ? !finding->count
               : finding->count || view->findings.items[finding->heading].is_open;
}

static const char *layer_or_key(const cJSON *item)
{
    return optional_string(item, *optional_string(item, "layer") ? "layer" : "key");
}

static void fill_finding(void *owner, size_t row, Cells *cells)
{
    const ShownFinding *finding = &((CacheView *)owner)->findings.items[row];
    const char *severity = data_string(finding->item, "severity");
    const char *code = data_string(finding->item, "code");
    if (finding->count) {
        cells_add(cells, strcmp(severity, "error") == 0 ? STYLE_BAD : STYLE_WARNING, "%s %s %s: %s",
                  finding->is_open ? "-" : "+", severity, code,
                  render_count((int64_t)finding->count, "finding", "findings"));
        cells_add(cells, STYLE_PLAIN, "fix: %s", data_string(finding->item, "fix"));
        return;
    }
    cells_add(cells, STYLE_PLAIN, "    %s", layer_or_key(finding->item));
    cells_add(cells, STYLE_MUTED, "%s", data_string(finding->item, "message"));
    cells_add(cells, STYLE_MUTED, "%s %s", severity, code);
}

bool cache_findings_on_code(View *base)
{
    const ShownFinding *finding = selected_finding((CacheView *)base);
    return base->focus == CACHE_FINDINGS && finding && finding->count;
}

void cache_findings_fold(View *base)
{
    List *list = &base->lists[CACHE_FINDINGS];
    ((CacheView *)base)->findings.items[list_selected(list)].is_open ^= true;
    list->measured = false;
    list_set_rows(list, list->rows);
}

bool cache_findings_draw_details(const CacheView *view, Rect pane)
{
    const ShownFinding *finding = selected_finding(view);
    if (!finding)
        return false;
    Rect area = draw_frame(pane, data_string(finding->item, "code"), NULL, false);
    draw_field(&area, "layer", STYLE_PLAIN, "%s",
               finding->count ? "" : optional_string(finding->item, "layer"));
    draw_field(&area, finding->count > 1 ? "the first" : "problem", STYLE_PLAIN, "%s",
               data_string(finding->item, "message"));
    draw_field(&area, "fix", STYLE_PLAIN, "%s", data_string(finding->item, "fix"));
    draw_field(&area, "key", STYLE_MUTED, "%s", optional_string(finding->item, "key"));
    return true;
}

// After an edit, the finding's entry is found again by its address.
void cache_findings_jump(View *base)
{
    CacheView *view = (CacheView *)base;
    const Cache *cache = draft_cache(open_caches_peek(base->context));
    const CacheEntry *entry = selected_finding(view)->entry;
    if (entry && cache != view->linted)
        entry = cache_find(cache, cache_address(entry));
    if (entry)
        cache_view_select(view, entry);
    else
        explorer_say(base->explorer, STYLE_WARNING, "the cache has no entry for this finding");
}

static const Column columns[] = {{"", 46}, {"", 10, COLUMN_STRETCHES}, {0}};

const ListType cache_finding_list = {columns, fill_finding, is_listed};
