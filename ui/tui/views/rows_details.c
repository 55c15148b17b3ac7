// The rows view's last pane: the selected row, or its selected candidate.
#include "ui/text/times.h"
#include "ui/tui/explorer.h"
#include "ui/tui/views/rows.h"

#include <inttypes.h>
#include <string.h>

Style rows_entry_style(const cJSON *layer)
{
    const char *entry = optional_string(layer, "entry");
    return strcmp(entry, "obeyed") == 0    ? STYLE_GOOD
           : strcmp(entry, "ignored") == 0 ? STYLE_BAD
                                           : STYLE_MUTED;
}

static void draw_text(Rect *area, const char *label, const cJSON *object, const char *field)
{
    draw_field(area, label, STYLE_PLAIN, "%s", optional_string(object, field));
}

static void draw_entry(const cJSON *layer, Rect *area)
{
    const cJSON *found = optional_get(layer, "found");
    if (cJSON_IsObject(found))
        draw_field(area, "entry", rows_entry_style(layer), "%s: %s %" PRId64 " (%s, section %s)",
                   data_string(layer, "entry"),
                   *data_string(found, "kernel") ? data_string(found, "kernel") : "(malformed)",
                   data_integer(found, "index"),
                   strcmp(data_string(found, "version"), "version_1") == 0 ? "hash" : "key",
                   data_string(found, "units"));
    else if (*optional_string(layer, "key"))
        draw_field(area, "entry", STYLE_MUTED, "none in the cache");
    else
        draw_field(area, "entry", STYLE_MUTED, "%s", optional_string(layer, "no_lookup"));
}

// Rows with entries have other kernels, which are known once they are explained.
static void draw_evidence(const RowsView *view, const TimedRow *timed, Rect *area)
{
    if (!timed->keys.count || timed->time.time_us <= 0 ||
        (view->has_entries && !view->candidates.count))
        return;
    SCOPED_STRINGS Strings usable = {0};
    vector_each (row, &view->candidates) {
        const char *kernel = data_string(row->candidate, "kernel");
        if (data_bool(row->candidate, "usable") && !strings_contain(&usable, kernel))
            strings_add(&usable, kernel);
    }
    Evidence evidence =
        evidence_find(timed, rows_time_sources(view->view.workspace).known, &usable);
    SCOPED char *text = evidence_describe(&evidence, display_symbol("×", "x"), time(NULL));
    times_draw_evidence(&evidence, text, area);
}

void rows_view_draw_details(const RowsView *view, Rect pane)
{
    const cJSON *layer = rows_view_layer(&view->view);
    const RowCandidate *selected = rows_view_candidate(&view->view);
    if (selected && view->view.focus == CANDIDATES_PANE) {
        Rect area = draw_frame(pane, data_string(selected->candidate, "kernel"), NULL, false);
        draw_text(&area, "refused", selected->candidate, "reason");
        draw_text(&area, "it gives", selected->config, "configuration");
        draw_field(&area, "runs now", STYLE_PLAIN, "%s %s", data_string(layer, "kernel"),
                   optional_string(layer, "configuration"));
        draw_entry(layer, &area);
        return;
    }
    Rect area = draw_frame(pane, layer ? data_string(layer, "name") : "Details",
                           optional_string(layer, "type"), false);
    const TimedRow *timed = rows_view_timed(view, list_selected(&view->view.lists[LAYERS_PANE]));
    draw_evidence(view, timed, &area);
    draw_entry(layer, &area);
    times_draw_row(timed, &area);
    draw_text(&area, timed->kernel ? "local size" : "refused", layer, "reason");
    draw_text(&area, "apply", layer,
              *optional_string(layer, "change") ? "change" : "passes_through");
    draw_text(&area, "stale", layer, "stale_reason");
    draw_text(&area, "config", layer, "configuration");
    draw_text(&area, "key", layer, "key");
    draw_text(&area, "input", layer, "input_tensor");
    draw_text(&area, "output", layer, "output_tensor");
    draw_text(&area, "kernel", layer, "kernel");
    draw_text(&area, "checked", layer, "verification");
    draw_text(&area, "hash", layer, "hash");
    json_each (note, optional_get(view->listing, "notes"))
        draw_field(&area, "note", STYLE_WARNING, "%s", note->valuestring);
}
