#include "ui/text/cache_rows.h"

#include "ui/text/display.h"

#include <inttypes.h>

void cache_append_field(const cJSON *row, const char *name, Text *text)
{
    display_escape(data_string(row, name), false, text);
}

void cache_append_units(const cJSON *row, Text *text)
{
    if (cJSON_IsNumber(data_get(row, "units")))
        text_printf(text, "%" PRId64, data_integer(row, "units"));
    else
        cache_append_field(row, "section", text);
}

void cache_append_address(const cJSON *row, Text *text)
{
    bool has_layer = *data_string(row, "layer");
    cache_append_units(row, text);
    if (!has_layer || !*data_string(row, "kind")) {
        text_append(text, "  ");
        cache_append_field(row, "key", text);
    }
    if (has_layer)
        text_printf(text, "  %s", data_string(row, "layer"));
}

void cache_append_value(const cJSON *row, Text *text)
{
    if (!cJSON_IsString(data_get(row, "kernel"))) {
        text_append(text, "(malformed)");
        return;
    }
    cache_append_field(row, "kernel", text);
    text_printf(text, " %" PRId64, data_integer(row, "index"));
    if (*optional_string(row, "meaning"))
        text_printf(text, " (%s)", optional_string(row, "meaning"));
    if (optional_bool(row, "pinned"))
        text_append(text, " pinned");
    if (optional_bool(row, "ignores_records"))
        text_append(text, " [ignored records: see `cache lint`]");
}

static void append_records(const cJSON *row, const char *mark, Text *text)
{
    const cJSON *records = optional_get(row, "records");
    json_each (record, records) {
        text_printf(text, "%s    %s  ", mark, data_time(record, "time_us"));
        cache_append_value(record, text);
        text_append(text, "  on ");
        cache_append_field(record, "device", text);
        text_append(text, "  for ");
        cache_append_field(record, "layer", text);
        text_append(text, "\n");
    }
}

// No column depends on another line, so that a git diff of two listings shows only what changed.
static void append_line(const cJSON *address, const cJSON *value, const char *mark, Text *text)
{
    text_append(text, mark);
    cache_append_address(address, text);
    text_append(text, "  ->  ");
    cache_append_value(value, text);
    text_append(text, optional_bool(address, "shadowed") ? "  [shadowed]\n" : "\n");
    append_records(value, mark, text);
}

void cache_append_entry(const cJSON *row, const char *mark, Text *text)
{
    append_line(row, row, mark, text);
}

void cache_append_diff(const cJSON *data, Text *text)
{
    const cJSON *added = data_get(data, "added"), *removed = data_get(data, "removed");
    const cJSON *changed = data_get(data, "changed"), *totals = data_get(data, "totals");
    json_each (row, changed) {
        append_line(row, data_get(row, "before"), "< ", text);
        cache_append_entry(row, "> ", text);
    }
    json_each (row, removed)
        cache_append_entry(row, "- ", text);
    json_each (row, added)
        cache_append_entry(row, "+ ", text);
    int64_t counts[] = {data_integer(totals, "added"), data_integer(totals, "removed"),
                        data_integer(totals, "changed")};
    int64_t unlisted = counts[0] + counts[1] + counts[2] - cJSON_GetArraySize(added) -
                       cJSON_GetArraySize(removed) - cJSON_GetArraySize(changed);
    if (unlisted)
        text_printf(text, "... and %s\n", render_count(unlisted, "more", "more"));
    if (counts[0] || counts[1] || counts[2])
        text_printf(text, "%s, %s, %s.\n", render_count(counts[0], "added", "added"),
                    render_count(counts[1], "removed", "removed"),
                    render_count(counts[2], "changed", "changed"));
    else
        text_append(text, "No difference in the entries that take effect.\n");
}

static void append_side(const cJSON *side, const char *label, Text *text)
{
    text_printf(text, "  %5s  %s: ", label, data_string(side, "file"));
    if (data_bool(side, "present"))
        cache_append_value(side, text);
    else
        text_append(text, "no entry");
    text_append(text, "\n");
    append_records(side, "         ", text);
}

void cache_append_conflict(const cJSON *row, Text *text)
{
    if (optional_get(row, "state"))
        text_printf(text, "%" PRId64 ". %s: ", data_integer(row, "row"),
                    optional_string(row, "state"));
    cache_append_address(row, text);
    text_append(text, "\n");
    if (optional_get(row, "base"))
        append_side(optional_get(row, "base"), "base", text);
    const cJSON *sides = data_get(row, "sides");
    int number = 0;
    json_each (side, sides) {
        number++;
        SCOPED char *label =
            xasprintf("%s%d", number == optional_integer(row, "side") ? "* " : "", number);
        append_side(side, label, text);
    }
}
