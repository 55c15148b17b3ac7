// `explain`, `key` and `kernel configs` under the openvino catalog.
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

static void render_field(const char *label, const char *value, Text *text)
{
    if (*value)
        text_printf(text, "%-8s %s\n", label, value);
}

static void render_row(const cJSON *data, Text *text)
{
    const cJSON *found = data_get(data, "found");
    const char *type = data_string(data, "type");
    text_printf(text, "layer    %s%s%s, row %" PRId64 "\n", data_string(data, "name"),
                *type ? ": " : "", type, data_integer(data, "row"));
    text_printf(text, "device   %s%s, with OpenVINO %s\n", data_string(data, "device"),
                data_bool(data, "simulated") ? " (simulated)" : "", data_string(data, "openvino"));
    render_field("input", data_string(data, "input_tensor"), text);
    render_field("output", data_string(data, "output_tensor"), text);
    if (!data_bool(data, "reads_cache")) {
        render_field("key", "none", text);
        return;
    }
    const char *hash = data_string(data, "hash");
    render_field("key", data_string(data, "key"), text);
    render_field("hash", *hash ? hash : "not known, since its activation isn't recognised", text);
    if (data_get(data, "same_key")->child) {
        text_append(text, "shared   with ");
        render_list(data_get(data, "same_key"), text);
        text_append(text, "\n");
    }
    if (!cJSON_IsObject(found)) {
        render_field("entry", "none", text);
        return;
    }
    text_printf(text, "entry    %s, section %s: ", data_string(found, "version"),
                data_string(found, "units"));
    if (*data_string(found, "kernel"))
        text_printf(text, "%s, index %" PRId64, data_string(found, "kernel"),
                    data_integer(found, "index"));
    else
        text_append(text, "malformed");
    text_printf(text, " (%s)\n", data_string(data, "entry"));
}

static void render_usable(const cJSON *candidate, bool chosen, Text *text)
{
    const cJSON *configs = data_get(candidate, "configs");
    int count = cJSON_GetArraySize(configs);
    text_printf(text, "  %s %s", chosen ? display_symbol("★", "*") : display_symbol("✓", "+"),
                data_string(candidate, "kernel"));
    if (data_integer(candidate, "indices_probed"))
        text_printf(text, "  %s%s", render_count(count, "configuration", "configurations"),
                    data_bool(candidate, "complete") ? "" : " so far");
    text_append(text, "\n");
    if (count)
        text_printf(text, "      by default %s\n", data_string(configs->child, "configuration"));
}

// Most refusals are far misses, so each shows only its first reason.
static void render_candidates(const cJSON *candidates, Text *text)
{
    SCOPED Text unexplained = {0};
    Table table = table_new("|");
    const char *release = "";
    text_append(text, "\nCandidates\n");
    json_each (candidate, candidates) {
        const cJSON *reasons = data_get(candidate, "reasons");
        if (data_bool(candidate, "usable")) {
            render_usable(candidate, candidate == candidates->child, text);
        } else if (reasons->child) {
            release = data_string(candidate, "reasons_from");
            SCOPED char *more = xasprintf(" (and %d more)", cJSON_GetArraySize(reasons) - 1);
            table_cell(&table, "%s %s", display_symbol("✗", "x"), data_string(candidate, "kernel"));
            table_cell(&table, "%s%s", data_string(reasons->child, "message"),
                       reasons->child->next ? more : "");
        } else {
            text_separate(&unexplained, ", ");
            text_append(&unexplained, data_string(candidate, "kernel"));
        }
    }
    if (*release)
        text_printf(text,
                    "\nRefused. The plugin gives no reasons; these are %s's, which may differ\n",
                    release);
    table_finish(&table, "  ", text);
    if (unexplained.length) {
        text_append(text, "\nRefused, and the plugin gives no reason\n");
        render_paragraph(unexplained.data, 2, text);
    }
}

static void render_explanation(const cJSON *data, Text *text)
{
    const cJSON *chosen = data_get(data, "chosen");
    render_row(data, text);
    if (data_bool(data, "reads_cache"))
        render_candidates(data_get(data, "candidates"), text);
    text_printf(text, "\nchosen   %s, index %" PRId64 " (%s)\n", data_string(chosen, "kernel"),
                data_integer(chosen, "index"), data_string(chosen, "configuration"));
    if (optional_number(data, "time_us") > 0)
        render_field("time", render_time(optional_number(data, "time_us")), text);
    SCOPED char *why =
        xasprintf("source: %s (%s)", data_string(chosen, "source"), data_string(data, "why"));
    render_paragraph(why, 0, text);
    if (data_bool(data, "reads_cache"))
        text_printf(text, "'kernel configs %" PRId64 " KERNEL' probes a kernel's indices.\n",
                    data_integer(data, "row"));
}

static void render_key(const cJSON *data, Text *text)
{
    render_row(data, text);
    if (data_bool(data, "reads_cache"))
        text_printf(text, "The key belongs under version_2, %" PRId64 ", %s.\n",
                    data_integer(data, "units"), data_string(data, "section"));
    else
        render_paragraph(data_string(data, "why"), 9, text);
}

static void render_configs(const cJSON *data, Text *text)
{
    if (!data_bool(data, "usable")) {
        text_printf(text, "%s refuses %s; %s\n", data_string(data, "kernel"),
                    data_string(data, "name"), data_string(data, "reason"));
        return;
    }
    text_printf(text, "%s for %s, with %s probed%s.\n", data_string(data, "kernel"),
                data_string(data, "name"), data_count(data, "indices_probed", "index", "indices"),
                data_bool(data, "complete") ? "; later ones seem to give nothing new" : "");
    Table table = table_new(">Index|Configuration|");
    json_each (row, data_get(data, "configs")) {
        const char *config = data_string(row, "configuration");
        bool is_default = data_integer(row, "index") < 0;
        bool runs = strcmp(config, data_string(data, "running")) == 0;
        table_cell(&table, "%" PRId64, data_integer(row, "index"));
        table_cell(&table, "%s", config);
        table_cell(&table, "%s%s%s", is_default ? "default" : "", is_default && runs ? ", " : "",
                   runs ? "running" : "");
    }
    table_finish(&table, "", text);
    text_append(text, "An index that is left out repeats an earlier one, or is refused.\n");
    if (data_integer(data, "next"))
        text_printf(text, "The next page is --from %" PRId64 ".\n", data_integer(data, "next"));
}

const Renderer openvino_explain_renderers[] = {
    {"openvino explain", render_explanation},
    {"openvino key", render_key},
    {"openvino kernel configs", render_configs},
    {0},
};
