// The keys of the Layers view for rows that aren't tunescope's own layers.
#include "context/cache/caches.h"
#include "context/problems.h"
#include "ui/text/data.h"
#include "ui/tui/views/cache.h"
#include "ui/tui/views/picks.h"
#include "ui/tui/views/rows.h"

#include <inttypes.h>
#include <string.h>

static bool append_layer(View *view, Text *text)
{
    const cJSON *layer = rows_view_layer(view);
    return layer && append_word(text, data_string(layer, "name"));
}

static bool append_usable(View *view, Text *text)
{
    const RowCandidate *selected = rows_view_candidate(view);
    return selected && data_bool(selected->candidate, "usable") &&
           append_word(text, data_string(selected->candidate, "kernel"));
}

static bool append_choice(View *view, Text *text)
{
    if (!append_usable(view, text))
        return false;
    const cJSON *config = rows_view_candidate(view)->config;
    text_printf(text, " %" PRId64, config ? data_integer(config, "index") : -1);
    return true;
}

static bool append_index(View *view, Text *text)
{
    const TriedConfig *config = rows_view_config(view);
    if (config)
        text_printf(text, "%" PRId64, config->index);
    return config;
}

static bool has_one_kernel(View *view)
{
    return !((RowsView *)view)->has_entries && rows_command(view->workspace, "kernel configs");
}

static bool in_layers(View *view)
{
    return view->focus == LAYERS_PANE && rows_view_layer(view);
}

static bool has_candidates(View *view)
{
    return in_layers(view) && rows_view_has_candidates((RowsView *)view);
}

static bool can_run(View *view)
{
    return rows_command(view->workspace, "bench");
}

static bool has_entry(View *view)
{
    return cJSON_IsObject(optional_get(rows_view_layer(view), "found"));
}

static bool has_problem(View *view)
{
    return ((RowsView *)view)->problem || ((RowsView *)view)->explain_problem;
}

static void enter_candidates(View *view)
{
    view->focus = CANDIDATES_PANE;
}

static bool is_editable(View *view)
{
    return context_problems(view->context) ||
           (rows_command(view->workspace, "cache choices") &&
            !*optional_string(rows_view_layer(view), "no_lookup"));
}

static void pick_for_row(View *view)
{
    SCOPED Text target = {0};
    append_layer(view, &target);
    (context_problems(view->context) ? pick_problem_config : pick_entry)(view->explorer,
                                                                         target.data);
}

static const CacheEntry *found_entry(const View *view, const cJSON *layer)
{
    const cJSON *found = optional_get(layer, "found");
    const Draft *draft = open_caches_peek(view->context);
    if (!draft || !cJSON_IsObject(found))
        return NULL;
    const char *kind = data_string(found, "kind");
    return cache_find(draft_cache(draft),
                      (CacheAddress){data_string(found, "units"), *kind ? kind : NULL,
                                     data_string(found, "key")});
}

static void show_entry(View *view)
{
    const CacheEntry *entry = found_entry(view, rows_view_layer(view));
    if (!entry)
        return;
    explorer_show(view->explorer, VIEW_CACHE);
    cache_view_select((CacheView *)view->explorer->views[VIEW_CACHE], entry);
}

void jump_to_row(View *view, const CacheEntry *entry)
{
    const RowsView *shown = (RowsView *)view;
    view_update(view);
    // Layers share entries, so the one that was selected is preferred.
    bool stays = found_entry(view, rows_view_layer(view)) == entry;
    size_t row = 0;
    while (row < shown->rows.count && found_entry(view, shown->rows.items[row].layer) != entry)
        row++;
    if (row == shown->rows.count) {
        explorer_say(view->explorer, STYLE_WARNING, "%s",
                     shown->is_current ? "no layer of the model finds this entry"
                                       : "the model isn't compiled with this cache yet");
        return;
    }
    if (!stays)
        list_select(&view->lists[LAYERS_PANE], row);
    explorer_show(view->explorer, VIEW_LAYERS);
}

const Placeholder rows_placeholders[] = {
    {"layer", append_layer, "there is no layer"},
    {"usable", append_usable, "select a usable candidate"},
    {"choice", append_choice, "select a usable candidate"},
    {"index", append_index, "select a configuration"},
    {"one_kernel", .missing = "select a usable candidate", .holds = has_one_kernel},
    {"in_layers", .missing = "select a layer in the first pane", .holds = in_layers},
    {"candidates", .missing = "these rows have no candidates", .holds = has_candidates},
    {"runs", .missing = "these rows can't be run again; open the model", .holds = can_run},
    {"editable", .missing = "no cache entry can change this row", .holds = is_editable},
    {"entry", .missing = "the layer finds no entry in the cache", .holds = has_entry},
    {"problem", .missing = "nothing has failed", .holds = has_problem},
    {0},
};

const Action rows_actions[] = {
    {"r", "retry", "Try again what failed or was cancelled", "{problem}", .run = rows_view_retry},
    {"Enter", "candidates", "Go to the layer's candidates", "{candidates}",
     .run = enter_candidates},
    {"Enter", "set entry", "On a candidate: make it the layer's entry",
     "cache set {layer} {choice}"},
    {"e", "pick", "Pick its kernel and configuration", "{layer}{editable}", .run = pick_for_row},
    {"E", NULL, "On a candidate: type the entry at the prompt", "cache set {layer} {choice}",
     .asks = true},
    {"r", "race", "Time every usable kernel on the layer, side by side", "race {layer}{runs}"},
    {"t", "tune", "Tune the layer", "tune {layer}{runs}"},
    {"T", "tune all", "Tune every layer", "tune all{runs}{in_layers}"},
    {"T", NULL, "Among the candidates: tune with this one only", "tune {layer} --kernel {usable}"},
    {"b", "time", "Time the layer", "bench {layer}{runs}{in_layers}"},
    {"b", "time", "Among the configurations: time this one", "bench {layer} --index {index}"},
    {"b", "time", "Among the candidates: time this one", "bench {layer} --kernel {usable}"},
    TIMES_ACTIONS,
    {"A", NULL, "Race every layer", "race all{runs}"},
    {"B", "time all", "Time every layer", "bench all{runs}"},
    {"c", "configs", "List a problem's configurations", "kernel configs {layer}{one_kernel}"},
    {"c", "configs", "List the candidate's configurations", "kernel configs {layer} {usable}"},
    {"C", "entry", "Go to the layer's cache entry; Enter there comes back", "{entry}",
     .run = show_entry},
    {"D Delete", NULL, "Remove the layer's entry", "cache rm {layer}{entry}"},
    {"x", "explain", "Explain the layer in full", "explain {layer}"},
    {0},
};
