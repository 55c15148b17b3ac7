// The text of `cache merge` and the `merge` commands.
#include "ui/text/cache_rows.h"

enum { MOST_CONFLICTS = 20 };

static void render_summary(const cJSON *data, Text *text)
{
    text_printf(text, "%s, %s, %s.\n", data_count(data, "open", "open conflict", "open conflicts"),
                data_count(data, "settled", "settled", "settled"),
                data_count(data, "clean", "other difference", "other differences"));
    if (*optional_string(data, "output"))
        text_printf(text, "Wrote %s to %s.\n", data_count(data, "entries", "entry", "entries"),
                    optional_string(data, "output"));
}

static void append_rows(const cJSON *rows, int64_t most, int64_t total, Text *text)
{
    const cJSON *row = rows->child;
    for (; row && most--; row = row->next, total--)
        cache_append_conflict(row, text);
    if (total)
        text_printf(text, "... and %s\n", render_count(total, "more", "more"));
}

static void render_merge(const cJSON *data, Text *text)
{
    append_rows(data_get(data, "conflicts"), MOST_CONFLICTS, data_integer(data, "open"), text);
    render_summary(data, text);
    if (data_integer(data, "open") && *optional_string(data, "output"))
        text_append(text, "It has side 1 of each conflict. To choose, use `merge open`.\n");
    else if (data_integer(data, "open"))
        text_append(text, "Nothing was written. Choose an --on-conflict policy, or settle each "
                          "conflict after `merge open`.\n");
}

static void render_rows(const cJSON *data, Text *text)
{
    append_rows(data_get(data, "rows"), INT64_MAX, data_integer(data, "matched"), text);
    render_summary(data, text);
}

static void render_preview(const cJSON *data, Text *text)
{
    cache_append_diff(data, text);
    text_printf(text, "The result has %s. ", data_count(data, "entries", "entry", "entries"));
    render_summary(data, text);
}

const Renderer merge_renderers[] = {
    {"cache merge", render_merge},    {"merge open", render_summary},
    {"merge list", render_rows},      {"merge pick", render_summary},
    {"merge policy", render_summary}, {"merge preview", render_preview},
    {"merge save", render_summary},   {0},
};
