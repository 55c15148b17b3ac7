// Text for layers, explain, key and compare.
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

static void render_layers(const cJSON *data, Text *text)
{
    const cJSON *layers = data_get(data, "layers");
    bool model = optional_get(data, "model");
    if (!layers->child && !model)
        return;
    Table table = table_new(model ? ">#|name|shape|kernel|layout|source|>time|>in run|nodes"
                                  : ">#|name|shape|kernel|layout|source|>time");
    json_each (layer, layers) {
        table_cell(&table, "%" PRId64, data_integer(layer, "row"));
        table_cell(&table, "%s", data_string(layer, "name"));
        table_cell(&table, "%s", data_string(layer, "summary"));
        table_cell(&table, "%s",
                   *data_string(layer, "kernel") ? data_string(layer, "kernel") : "none");
        table_cell(&table, "%s", optional_string(layer, "variant_label"));
        table_cell(&table, "%s%s", data_string(layer, "source"),
                   optional_bool(layer, "stale") ? " (stale)" : "");
        table_cell(&table, "%s", render_time(optional_number(layer, "time_us")));
        if (model)
            render_model_cells(layer, &table);
    }
    table_finish(&table, "", text);
    render_model_remarks(data, text);
}

static bool has_variants(const cJSON *data)
{
    return strcmp(data_string(data, "layer"), data_string(data, "variant")) != 0;
}

static void render_identity(const cJSON *data, Text *text)
{
    const char *name = data_string(data, "name");
    text_printf(text, "layer    %s%s%s\n", name, *name ? ": " : "", data_string(data, "layer"));
    if (has_variants(data))
        text_printf(text, "variant  %s\n", data_string(data, "variant"));
    text_printf(text, "device   %s, with the %s catalog\nkey      %s\nhash     %s\n",
                data_string(data, "device"), data_string(data, "catalog"), data_string(data, "key"),
                data_string(data, "hash"));
}

static void render_reasons(const cJSON *reasons, Text *text)
{
    json_each (reason, reasons)
        text_printf(text, "      %s: %s\n", data_string(reason, "check"),
                    data_string(reason, "message"));
}

static void render_candidate(const cJSON *data, const cJSON *candidate, Text *text)
{
    const char *kernel = data_string(candidate, "kernel");
    bool usable = data_bool(candidate, "usable");
    bool chosen = strcmp(kernel, optional_string(data_get(data, "chosen"), "kernel")) == 0;
    const char *mark = chosen   ? display_symbol("★", "*")
                       : usable ? display_symbol("✓", "+")
                                : display_symbol("✗", "x");
    text_printf(text, "  %s %s", mark, kernel);
    if (usable)
        text_printf(text, "  priority %s", data_string(candidate, "priority_name"));
    if (has_variants(data))
        text_printf(text, "  as %s", data_string(candidate, "variant_label"));
    text_printf(text, "%s%s\n", optional_bool(candidate, "forced") ? "  (forced)" : "",
                data_bool(candidate, "key_only") ? "  (key only)" : "");
    render_reasons(data_get(candidate, "reasons"), text);
    const cJSON *what_if = optional_get(candidate, "what_if");
    if (*optional_string(what_if, "text"))
        text_printf(text, "      %s with: %s\n",
                    data_bool(what_if, "keeps_maths") ? "usable" : "only for other maths,",
                    data_string(what_if, "text"));
}

static void render_entry(const cJSON *data, const cJSON *entry, Text *text)
{
    text_printf(text, "  %s, section %" PRId64 ": %s, index %" PRId64, data_string(entry, "source"),
                data_integer(entry, "units"), data_string(entry, "kernel"),
                data_integer(entry, "index"));
    if (*data_string(entry, "meaning"))
        text_printf(text, " (%s)", data_string(entry, "meaning"));
    if (data_number(entry, "time_us") > 0)
        text_printf(text, ", %s", data_time(entry, "time_us"));
    text_append(text, "\n");
    if (has_variants(data))
        text_printf(text, "      for %s\n", data_string(entry, "layer"));
    if (!data_bool(entry, "applies"))
        text_printf(text, "      doesn't apply: %s\n", data_string(entry, "problem"));
    if (*data_string(entry, "stale"))
        text_printf(text, "      stale: %s\n", data_string(entry, "stale"));
}

static void render_explanation(const cJSON *data, Text *text)
{
    if (optional_get(data, "report")) {
        render_message_report(optional_get(data, "report"), text);
        if (!optional_get(data, "device"))
            return;
        text_append(text, "\n");
    }
    const cJSON *chosen = data_get(data, "chosen"), *entries = data_get(data, "entries");
    render_identity(data, text);
    text_append(text, "\nCandidates\n");
    json_each (item, data_get(data, "candidates"))
        render_candidate(data, item, text);
    if (entries->child)
        text_append(text, "\nCache entries\n");
    json_each (item, entries)
        render_entry(data, item, text);
    if (!cJSON_IsObject(chosen)) {
        text_printf(text, "\nchosen   none: %s\n", data_string(data, "why"));
        return;
    }
    text_printf(text, "\nchosen   %s, index %" PRId64, data_string(chosen, "kernel"),
                data_integer(chosen, "index"));
    if (*data_string(chosen, "meaning"))
        text_printf(text, " (%s)", data_string(chosen, "meaning"));
    text_printf(text, "\nsource: %s (%s)\n", data_string(chosen, "source"),
                data_string(data, "why"));
}

static void render_key(const cJSON *data, Text *text)
{
    const cJSON *merged = data_get(data, "merged");
    const cJSON *capabilities = data_get(data_get(data, "requires"), "needs");
    render_identity(data, text);
    text_printf(text, "params   %s\n\nIt requires\n", data_string(data, "params"));
    json_each (item, data_get(data, "features"))
        text_printf(text, "  %s: %s\n", data_string(item, "feature"), data_string(item, "why"));
    json_each (item, data_get(data, "requires")) {
        if (!item->child || strcmp(item->string, "features") == 0 || item == capabilities)
            continue;
        text_printf(text, "  %s: ", item->string);
        render_list(item, text);
        text_append(text, "\n");
    }
    text_append(text, "\nThe device's capabilities: ");
    render_list(capabilities, text);
    text_printf(
        text, ".\nThe implementation map has its input's type and layout: %s; its output's: %s.\n",
        data_bool(data, "check") ? "yes" : "no", data_bool(data, "check_io_eq") ? "yes" : "no");
    text_append(text,
                data_bool(merged, "supports")
                    ? "The merged key of its kind supports it; 'explain' judges each kernel.\n"
                    : "No kernel can support it, since even the merged key of its kind fails:\n");
    render_reasons(data_get(merged, "reasons"), text);
}

static void render_side(const cJSON *row, const char *name, Table *table)
{
    const cJSON *side = data_get(row, name);
    const char *kernel = data_string(side, "kernel"),
               *rejection = optional_string(side, "rejects_other");
    table_cell(table, "%s", *name == 'a' ? data_string(row, "name") : "");
    table_cell(table, "%c", *name - 'a' + 'A');
    table_cell(table, "%s", *kernel ? kernel : "none");
    table_cell(table, "%s", optional_string(side, "variant_label"));
    table_cell(table, "%s", data_string(side, "source"));
    table_cell(table, "%s", render_time(optional_number(side, "time_us")));
    table_cell(table, "%s%s", *rejection ? "the other kernel: " : "",
               *rejection ? rejection : optional_string(side, "meaning"));
}

static void render_comparison(const cJSON *data, Text *text)
{
    const cJSON *layers = data_get(data, "layers");
    text_printf(text, "A  %s\nB  %s\n\n", data_string(data, "a"), data_string(data, "b"));
    if (data_integer(data, "different")) {
        Table table = table_new("layer||kernel|layout|source|>time|");
        json_each (row, layers) {
            if (!data_bool(row, "same")) {
                render_side(row, "a", &table);
                render_side(row, "b", &table);
            }
        }
        table_finish(&table, "", text);
    }
    text_printf(text, "The choice differs for %" PRId64 " of %s.\n",
                data_integer(data, "different"),
                render_count(cJSON_GetArraySize(layers), "layer", "layers"));
}

char *render_ranked_kernel(const cJSON *choice)
{
    const char *kernel = data_string(choice, "kernel");
    return !*kernel ? xstrdup("no kernel")
           : data_number(choice, "time_us") > 0
               ? xasprintf("%s (%s)", kernel, data_time(choice, "time_us"))
               : xasprintf("%s (priority %s)", kernel, data_string(choice, "priority_name"));
}

static void render_what_if(const cJSON *data, Text *text)
{
    const cJSON *layers = optional_get(data, "layers");
    if (!layers) {
        text_printf(text, "%s\n", data_string(data, "message"));
        return;
    }
    Table table = table_new(layers->child ? "layer|has|would get|with" : "|");
    json_each (row, layers) {
        SCOPED char *now = render_ranked_kernel(data_get(row, "now"));
        SCOPED char *then = render_ranked_kernel(data_get(row, "then"));
        table_cell(&table, "%s", data_string(row, "name"));
        table_cell(&table, "%s", now);
        table_cell(&table, "%s", then);
        table_cell(&table, "%s", data_string(row, "changes"));
    }
    table_finish(&table, "", text);
    text_printf(text, "Another layout or padding %s a better kernel for %d of %s.\n",
                data_bool(data, "applied") ? "got" : "would get", cJSON_GetArraySize(layers),
                data_count(data, "searched", "layer", "layers"));
}

const Renderer explain_renderers[] = {
    {"layers", render_layers},   {"explain", render_explanation}, {"key", render_key},
    {"what-if", render_what_if}, {"compare", render_comparison},  {0},
};
