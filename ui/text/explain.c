// Text for layers, explain, key and compare.
#include "ui/text/display.h"
#include "ui/text/model.h"
#include "ui/text/render.h"
#include "ui/text/table.h"

#include <inttypes.h>
#include <string.h>

static void render_layers(const cJSON *data, Text *text)
{
    const cJSON *layers = json_get(data, "layers"), *layer;
    bool model = json_get(data, "model");
    if (!layers->child && !model)
        return;
    Table table = table_new(model ? ">#|name|shape|kernel|layout|source|>time|>in run|nodes"
                                  : ">#|name|shape|kernel|layout|source|>time");
    cJSON_ArrayForEach (layer, layers) {
        table_cell(&table, "%" PRId64, json_integer(layer, "row"));
        table_cell(&table, "%s", json_string(layer, "name"));
        table_cell(&table, "%s", json_string(layer, "summary"));
        table_cell(&table, "%s",
                   *json_string(layer, "kernel") ? json_string(layer, "kernel") : "none");
        table_cell(&table, "%s", json_string(layer, "variant_label"));
        table_cell(&table, "%s%s", json_string(layer, "source"),
                   json_bool(layer, "stale") ? " (stale)" : "");
        table_cell(&table, "%s", render_time(json_number(layer, "time_us")));
        if (model)
            render_model_cells(layer, &table);
    }
    table_finish(&table, "", text);
    render_model_remarks(data, text);
}

static bool has_variants(const cJSON *data)
{
    return strcmp(json_string(data, "layer"), json_string(data, "variant")) != 0;
}

static void render_identity(const cJSON *data, Text *text)
{
    const char *name = json_string(data, "name");
    text_printf(text, "layer    %s%s%s\n", name, *name ? ": " : "", json_string(data, "layer"));
    if (has_variants(data))
        text_printf(text, "variant  %s\n", json_string(data, "variant"));
    text_printf(text, "device   %s, with the %s catalog\nkey      %s\nhash     %s\n",
                json_string(data, "device"), json_string(data, "catalog"), json_string(data, "key"),
                json_string(data, "hash"));
}

static void render_reasons(const cJSON *reasons, Text *text)
{
    const cJSON *reason;
    cJSON_ArrayForEach (reason, reasons)
        text_printf(text, "      %s: %s\n", json_string(reason, "check"),
                    json_string(reason, "message"));
}

static void render_candidate(const cJSON *data, const cJSON *candidate, Text *text)
{
    const char *kernel = json_string(candidate, "kernel");
    bool usable = json_bool(candidate, "usable");
    bool chosen = strcmp(kernel, json_string(json_get(data, "chosen"), "kernel")) == 0;
    const char *mark = chosen   ? display_symbol("★", "*")
                       : usable ? display_symbol("✓", "+")
                                : display_symbol("✗", "x");
    text_printf(text, "  %s %s", mark, kernel);
    if (usable)
        text_printf(text, "  priority %s", json_string(candidate, "priority_name"));
    if (has_variants(data))
        text_printf(text, "  as %s", json_string(candidate, "variant_label"));
    text_printf(text, "%s%s\n", json_bool(candidate, "forced") ? "  (forced)" : "",
                json_bool(candidate, "key_only") ? "  (key only)" : "");
    render_reasons(json_get(candidate, "reasons"), text);
    const char *what_if = json_string(json_get(candidate, "what_if"), "text");
    if (*what_if)
        text_printf(text, "      usable with: %s\n", what_if);
}

static void render_entry(const cJSON *data, const cJSON *entry, Text *text)
{
    text_printf(text, "  %s, section %" PRId64 ": %s, index %" PRId64, json_string(entry, "source"),
                json_integer(entry, "units"), json_string(entry, "kernel"),
                json_integer(entry, "index"));
    if (*json_string(entry, "meaning"))
        text_printf(text, " (%s)", json_string(entry, "meaning"));
    if (json_number(entry, "time_us") > 0)
        text_printf(text, ", %s", render_time(json_number(entry, "time_us")));
    text_append(text, "\n");
    if (has_variants(data))
        text_printf(text, "      for %s\n", json_string(entry, "layer"));
    if (!json_bool(entry, "applies"))
        text_printf(text, "      doesn't apply: %s\n", json_string(entry, "problem"));
    if (*json_string(entry, "stale"))
        text_printf(text, "      stale: %s\n", json_string(entry, "stale"));
}

static void render_explanation(const cJSON *data, Text *text)
{
    const cJSON *chosen = json_get(data, "chosen"), *entries = json_get(data, "entries"), *item;
    render_identity(data, text);
    text_append(text, "\nCandidates\n");
    cJSON_ArrayForEach (item, json_get(data, "candidates"))
        render_candidate(data, item, text);
    if (entries->child)
        text_append(text, "\nCache entries\n");
    cJSON_ArrayForEach (item, entries)
        render_entry(data, item, text);
    if (!cJSON_IsObject(chosen)) {
        text_printf(text, "\nchosen   none: %s\n", json_string(data, "why"));
        return;
    }
    text_printf(text, "\nchosen   %s, index %" PRId64, json_string(chosen, "kernel"),
                json_integer(chosen, "index"));
    if (*json_string(chosen, "meaning"))
        text_printf(text, " (%s)", json_string(chosen, "meaning"));
    text_printf(text, "\nsource: %s (%s)\n", json_string(chosen, "source"),
                json_string(data, "why"));
}

static void render_key(const cJSON *data, Text *text)
{
    const cJSON *merged = json_get(data, "merged"), *item;
    const cJSON *capabilities = json_get(json_get(data, "requires"), "needs");
    render_identity(data, text);
    text_printf(text, "params   %s\n\nIt requires\n", json_string(data, "params"));
    cJSON_ArrayForEach (item, json_get(data, "features"))
        text_printf(text, "  %s: %s\n", json_string(item, "feature"), json_string(item, "why"));
    cJSON_ArrayForEach (item, json_get(data, "requires")) {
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
        json_bool(data, "check") ? "yes" : "no", json_bool(data, "check_io_eq") ? "yes" : "no");
    text_append(text,
                json_bool(merged, "supports")
                    ? "The merged key of its kind supports it; 'explain' judges each kernel.\n"
                    : "No kernel can support it, since even the merged key of its kind fails:\n");
    render_reasons(json_get(merged, "reasons"), text);
}

static void render_side(const cJSON *row, const char *name, Table *table)
{
    const cJSON *side = json_get(row, name);
    const char *kernel = json_string(side, "kernel"),
               *rejection = json_string(side, "rejects_other");
    table_cell(table, "%s", *name == 'a' ? json_string(row, "name") : "");
    table_cell(table, "%c", *name - 'a' + 'A');
    table_cell(table, "%s", *kernel ? kernel : "none");
    table_cell(table, "%s", json_string(side, "variant_label"));
    table_cell(table, "%s", json_string(side, "source"));
    table_cell(table, "%s", render_time(json_number(side, "time_us")));
    table_cell(table, "%s%s", *rejection ? "the other kernel: " : "",
               *rejection ? rejection : json_string(side, "meaning"));
}

static void render_comparison(const cJSON *data, Text *text)
{
    const cJSON *layers = json_get(data, "layers"), *row;
    text_printf(text, "A  %s\nB  %s\n\n", json_string(data, "a"), json_string(data, "b"));
    if (json_integer(data, "different")) {
        Table table = table_new("layer||kernel|layout|source|>time|");
        cJSON_ArrayForEach (row, layers) {
            if (!json_bool(row, "same")) {
                render_side(row, "a", &table);
                render_side(row, "b", &table);
            }
        }
        table_finish(&table, "", text);
    }
    text_printf(text, "The choice differs for %" PRId64 " of %s.\n",
                json_integer(data, "different"),
                render_count(cJSON_GetArraySize(layers), "layer", "layers"));
}

extern const Renderer explain_renderers[];
const Renderer explain_renderers[] = {
    {"layers", render_layers},
    {"explain", render_explanation},
    {"key", render_key},
    {"compare", render_comparison},
    {0},
};
