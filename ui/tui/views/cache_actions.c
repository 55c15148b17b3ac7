// The keys of the Cache view.
#include "cache/format/record.h"
#include "ui/tui/views/cache.h"
#include "ui/tui/views/panes.h"
#include "ui/tui/views/picks.h"
#include "ui/tui/views/rows.h"

static const CacheEntry *selected(View *view)
{
    return cache_view_selected((CacheView *)view);
}

static CacheRows *rows_of(View *view)
{
    return &((CacheView *)view)->rows;
}

// The marked entries, or else the selected one.
static bool append_rows(View *view, Text *text)
{
    const CacheRows *rows = rows_of(view);
    if (!rows->marked && !selected(view))
        return false;
    text_append(text, "--rows ");
    if (rows->marked)
        cache_rows_append_marked(rows, text);
    else
        text_printf(text, "%zu", cache_position(rows->cache, selected(view)) + 1);
    return true;
}

// A key stays true when rows move, so it is preferred wherever it names just what is meant.
static bool append_entries(View *view, Text *text)
{
    const CacheEntry *entry = selected(view);
    if (!entry || rows_of(view)->marked || entry->shadowed_by || entry->next_duplicate)
        return append_rows(view, text);
    text_append(text, "--units ");
    append_word(text, entry->section->units);
    text_append(text, " ");
    return append_word(text, entry->key);
}

static bool append_choice(View *view, Text *text)
{
    const CacheEntry *entry = selected(view);
    if (entry && append_word(text, entry->kernel))
        text_printf(text, " %ld", (long)entry->index);
    return true;
}

static bool has_entry(View *view)
{
    return selected(view) != NULL;
}

static bool is_pinned(View *view)
{
    if (!selected(view) || !selected(view)->extended)
        return false;
    SCOPED_JSON cJSON *value = value_of(rows_of(view)->cache, selected(view));
    return value_is_pinned(value);
}

static bool in_findings(View *view)
{
    return view->focus == CACHE_FINDINGS && list_selected(view_focused_list(view)) != NO_ROW;
}

static bool has_findings(View *view)
{
    return ((CacheView *)view)->lint != NULL;
}

static void toggle_mark(View *view)
{
    CacheRows *rows = rows_of(view);
    cache_rows_mark(rows, selected(view), !cache_rows_is_marked(rows, selected(view)));
    list_move(&view->lists[CACHE_ENTRIES], 1);
}

static void toggle_all_marks(View *view)
{
    CacheRows *rows = rows_of(view);
    if (rows->marked) {
        for (size_t i = 0; i < cache_count(rows->cache); i++)
            cache_rows_mark(rows, cache_entry(rows->cache, i), false);
        return;
    }
    vector_each (entry, &rows->entries)
        cache_rows_mark(rows, *entry, true);
}

// Sorting changes only what is shown; the echo gives the command that lists the same.
static void sort_by(CacheView *view, SortOrder order, bool reversed)
{
    List *list = &view->view.lists[CACHE_ENTRIES];
    SCOPED Text command = {0};
    view->order = order;
    view->reversed = reversed;
    list_select(list, 0);
    text_printf(&command, "cache list --sort %s%s", sort_order_names.names[order],
                reversed ? " --reverse" : "");
    if (list->filter.length) {
        text_append(&command, " --where ");
        append_word(&command, list->filter.data);
    }
    explorer_echo(view->view.explorer, command.data);
}

static void sort_by_next(View *base)
{
    CacheView *view = (CacheView *)base;
    sort_by(view, (SortOrder)((view->order + 1) % sort_order_names.count), view->reversed);
}

static void reverse_order(View *base)
{
    CacheView *view = (CacheView *)base;
    sort_by(view, view->order, !view->reversed);
}

static void show_candidates(View *view)
{
    if (view->context->openvino.selected && view->explorer->views[VIEW_LAYERS]->type == &rows_view)
        jump_to_row(view->explorer->views[VIEW_LAYERS], selected(view));
    else
        jump_to_candidates(view->explorer, rows_of(view)->cache, selected(view));
}

static void pick_for_entries(View *view)
{
    SCOPED Text target = {0};
    append_rows(view, &target);
    pick_entry(view->explorer, target.data);
}

static void close_findings(View *view)
{
    cache_findings_close((CacheView *)view);
}

const Placeholder cache_placeholders[] = {
    {"entry", .missing = "no entry is selected", .holds = has_entry},
    {"entries", append_entries, "no entry is selected"},
    {"rows", append_rows, "no entry is selected"},
    {"choice", append_choice, ""},
    {"pinned", .missing = "", .holds = is_pinned},
    {"in_findings", .missing = "", .holds = in_findings},
    {"on_code", .missing = "", .holds = cache_findings_on_code},
    {"findings", .holds = has_findings},
    {0},
};

const Action cache_actions[] = {
    {"Enter", "fold", "On a code: show or hide its findings", "{on_code}",
     .run = cache_findings_fold},
    {"Enter", "go to entry", "On a finding: go to its entry", "{in_findings}",
     .run = cache_findings_jump},
    {"Enter", "candidates", "See the candidates for its layer", "{entry}", .run = show_candidates},
    {"q L", "close lint", "Close the findings", "{findings}", .run = close_findings},
    {"e", "edit", "Pick its kernel and configuration", "{rows}", .run = pick_for_entries},
    {"E", NULL, "Type them at the prompt", "cache set {entries} {choice}", .asks = true},
    {"d Delete", "delete", "Delete it, or the marked ones", "cache rm {entries}"},
    {"u", "undo", "Undo an edit", "undo"},
    {"w", "save", "Save", "cache save"},
    {"L", "lint", "Look for mistakes", "cache lint"},
    {"Space", "mark", "Mark the entry, or unmark it", "{entry}", .run = toggle_mark},
    {"*", NULL, "Mark all that are listed, or unmark all", "{entry}", .run = toggle_all_marks},
    {"s", "sort", "Sort by the next column", .run = sort_by_next},
    {"r", NULL, "Reverse the order", .run = reverse_order},
    {"D", "decode", "Search for the layers behind hashes", "cache decode"},
    {"p", "unpin", "Let tuning replace it again", "cache unpin {rows}{pinned}"},
    {"p", "pin", "Keep tuning from replacing it", "cache pin {rows}"},
    {"i", "stats", "Count entries and duplicates", "cache stats"},
    {"o", "open", "Open another cache", "cache open --browse ", .asks = true},
    {0},
};
