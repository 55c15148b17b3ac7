// From a cache entry to its layer's candidates, and from a layer to its entry.
#include "ui/tui/views/panes.h"

#include "base/number.h"
#include "context/cache/caches.h"
#include "context/device/intel_device.h"
#include "context/edit/entry_choices.h"
#include "layer/spec.h"
#include "ui/tui/views/cache.h"
#include "ui/tui/views/candidates.h"
#include "ui/tui/views/entry_details.h"

#include <string.h>

typedef struct {
    CandidatesView candidates;
    Layer layer;
    char *kernel, *name;     // of the entry; what to call its layer
    int64_t units;           // of its section
    const char *device_name; // that it is judged on
    CatalogId catalog;
    bool is_for_openvino; // and so of that catalog's successor
    bool has_selector;
    Error problem; // why there is none
} EntryView;

// The candidates are those of the catalog that the entry's kernel comes from.
static bool make_selector(EntryView *view, Selector *selector)
{
    View *base = &view->candidates.view;
    if (!explorer_device(base->explorer, &view->problem) ||
        !context_selector(base->context, selector, &view->problem) ||
        !(selector->catalog = context_catalog_by_id(base->context, view->catalog, &view->problem)))
        return false;
    if (view->is_for_openvino)
        selector->catalog = selector->catalog->successor;
    if (selector->catalog->id == CATALOG_CLDNN)
        selector->device = context_intel_device(base->context, selector->device, view->units);
    view->device_name = selector->device->name;
    return true;
}

static bool update(View *base)
{
    EntryView *view = (EntryView *)base;
    Selector selector;
    if (!view_is_behind(base))
        return false;
    bool first = !view->candidates.layer_name;
    view->has_selector = make_selector(view, &selector);
    if (view->has_selector)
        candidates_show(&view->candidates, &selector, view->name, &view->layer);
    if (view->has_selector && first)
        candidates_select(&view->candidates, view->kernel);
    return false;
}

static void draw(View *base, Rect area)
{
    EntryView *view = (EntryView *)base;
    SCOPED char *spec = spec_format(&view->layer);
    Rect top = draw_frame(rect_cut_top(&area, 4), "The entry's layer", view->kernel, false);
    char *line = xasprintf("%s, on %s", spec, view->device_name);
    draw_paragraph(&top, STYLE_PLAIN, view->has_selector ? line : spec);
    free(line);
    if (!view->has_selector) {
        draw_notice(draw_frame(area, "Candidates", NULL, true), view->problem.message, "");
        return;
    }
    DetailPanes panes = geometry_details(area, area.height / 3 + 1);
    candidates_draw(&view->candidates, panes.list);
    reasons_draw(&view->candidates, panes.details);
}

static void release(View *base)
{
    EntryView *view = (EntryView *)base;
    candidates_clear(&view->candidates);
    free(view->kernel);
    free(view->name);
}

static void apply_what_if(View *base)
{
    EntryView *view = (EntryView *)base;
    view->layer = candidates_what_if(&view->candidates)->layer;
    base->revision--;
}

static bool append_named_spec(View *base, Text *text)
{
    const EntryView *view = (EntryView *)base;
    SCOPED char *spec = spec_format(&view->layer);
    text_printf(text, "%s %s", view->name, spec);
    return true;
}

static bool has_candidate(View *view)
{
    return candidates_selected((CandidatesView *)view) != NULL;
}

static bool has_what_if(View *view)
{
    const WhatIf *what_if = candidates_what_if((CandidatesView *)view);
    return what_if && *what_if->layer_changes;
}

static const Placeholder placeholders[] = {
    {"named_spec", append_named_spec, ""},
    {"candidate", .missing = "no candidate is selected", .holds = has_candidate},
    {"what_if", .missing = "select a rejected candidate that a change of the layer would help",
     .holds = has_what_if},
    {0},
};

static const Action actions[] = {
    {"Enter", "in full", "Read every reason in full", "{candidate}", .run = reasons_open},
    {"y", "what-if", "Try the what-if on the layer shown", "{what_if}", .run = apply_what_if},
    {"a", "add to layers", "Add it to the open layers", "layer add {named_spec}"},
    {"Backspace", NULL, "Back to the entry", .run = actions_close_overlay},
    {0},
};

static const ViewType entry_view = {
    .name = "An entry's candidates",
    .size = sizeof(EntryView),
    .lists = {&candidate_list},
    .actions = actions,
    .placeholders = placeholders,
    .draw = draw,
    .update = update,
    .release = release,
};

void jump_to_candidates(Explorer *explorer, const Cache *cache, const CacheEntry *entry)
{
    Layer layer;
    if (!entry_find_layer(explorer->workspace->context, cache, entry, &layer)) {
        explorer_say(explorer, STYLE_WARNING, "the entry's layer isn't known; D searches for it");
        return;
    }
    Context *context = explorer->workspace->context;
    CacheCheck check;
    Error error;
    if (!context_cache_check(context, &check, &error)) {
        explorer_say(explorer, STYLE_BAD, "error: %s", error.message);
        return;
    }
    const Catalog *catalog = entry_catalog(&check, entry, context->catalog_id);
    EntryView *view = (EntryView *)explorer_open_overlay(explorer, &entry_view);
    view->catalog = catalog->id;
    view->is_for_openvino = catalog == check.intel->successor;
    view->candidates.list = &view->candidates.view.lists[0];
    view->layer = layer;
    view->device_name = "";
    view->units = clamp_i64(strtoll(entry->section->units, NULL, 10), 1, INT32_MAX);
    view->kernel = xstrdup(entry->kernel ? entry->kernel : "");
    view->name = xasprintf("row_%zu", cache_position(cache, entry) + 1);
}

// Of the entries for a layer's variants, the one that was chosen is preferred.
static const CacheEntry *find_entry(const Cache *cache, const Selection *selection)
{
    const CacheEntry *found = NULL;
    SCOPED char *chosen =
        selection->choice.kernel ? spec_format(&selection->choice.layer) : xstrdup("");
    vector_each (report, &selection->entries) {
        if (report->source != SOURCE_CACHE || (found && strcmp(report->layer, chosen) != 0))
            continue;
        for (size_t i = cache_count(cache); i-- > 0;) {
            const CacheEntry *entry = cache_entry(cache, i);
            if (strcmp(entry->key, report->key) == 0 &&
                strcmp(entry->section->units, report->units) == 0)
                found = entry;
        }
    }
    return found;
}

void jump_to_entry(Explorer *explorer, const Selection *selection)
{
    const Draft *draft = open_caches_peek(explorer->workspace->context);
    const CacheEntry *entry = draft ? find_entry(draft_cache(draft), selection) : NULL;
    if (!entry) {
        explorer_say(explorer, STYLE_WARNING, "the cache has no entry for this layer; t tunes it");
        return;
    }
    explorer_show(explorer, VIEW_CACHE);
    cache_view_select((CacheView *)explorer->views[VIEW_CACHE], entry);
}
