// The text of the `cache` commands.
#include "ui/text/cache_rows.h"

#include <inttypes.h>
#include <string.h>

enum { EXAMPLES = 5, MOST_LISTED = 20 };

static const char *entries_in(const cJSON *data, const char *field)
{
    return data_count(data, field, "entry", "entries");
}

static void render_open(const cJSON *data, Text *text)
{
    if (data_bool(data, "exists") || data_bool(data, "unsaved"))
        text_printf(text, "%s: %s, %s%s.\n", data_string(data, "file"), entries_in(data, "entries"),
                    data_string(data, "format"),
                    data_bool(data, "unsaved") ? ", with unsaved edits" : "");
    else
        text_printf(text, "%s is a new cache.\n", data_string(data, "file"));
}

static void append_breakdown(const cJSON *rows, const char *field, Text *text)
{
    if (!rows->child)
        return;
    SCOPED char *titles = xasprintf("%s|>entries|>shadowed", field);
    Table table = table_new(titles);
    json_each (row, rows) {
        SCOPED Text name = {0};
        if (strcmp(field, "units") == 0)
            cache_append_units(row, &name);
        else
            cache_append_field(row, field, &name);
        table_cell(&table, "%s", name.length ? name.data : "(unknown)");
        table_cell(&table, "%" PRId64, data_integer(row, "entries"));
        table_cell(&table, "%" PRId64, data_integer(row, "shadowed"));
    }
    text_append(text, "\n");
    table_finish(&table, "  ", text);
}

static void render_stats(const cJSON *data, Text *text)
{
    static const char *const totals[][2] = {
        {"entries", "entries"},
        {"distinct", "distinct"},
        {"shadowed", "shadowed duplicates"},
        {"conflicting", "keys whose duplicates disagree"},
        {"malformed", "malformed entries"},
        {"version_2", "version_2 entries"},
        {"hashes", "different hashes"},
    };
    text_printf(text, "%s is %s.\n", data_string(data, "file"), data_string(data, "format"));
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        text_printf(text, "%9" PRId64 "  %s\n", data_integer(data, totals[i][0]), totals[i][1]);
    append_breakdown(data_get(data, "by_units"), "units", text);
    append_breakdown(data_get(data, "by_kind"), "kind", text);
    append_breakdown(data_get(data, "by_kernel"), "kernel", text);
}

static void render_entries(const cJSON *data, Text *text)
{
    const cJSON *rows = data_get(data, "entries");
    json_each (row, rows)
        cache_append_entry(row, "", text);
    int64_t unlisted = data_integer(data, "matched") - cJSON_GetArraySize(rows);
    if (unlisted)
        text_printf(text, "... and %s\n", render_count(unlisted, "more", "more"));
    else if (!rows->child)
        text_append(text, "No entries.\n");
}

static void append_finding(const cJSON *finding, Text *text)
{
    text_append(text, "  ");
    if (cJSON_IsString(optional_get(finding, "key"))) {
        cache_append_address(finding, text);
        text_append(text, "\n      ");
    }
    cache_append_field(finding, "message", text);
    text_append(text, "\n");
}

// Returns the first finding of the next group.
static const cJSON *append_group(const cJSON *first, int64_t count, bool all, Text *text)
{
    text_printf(text, "%s %s: %s\n", data_string(first, "severity"), data_string(first, "code"),
                render_count(count, "finding", "findings"));
    const cJSON *finding = first;
    for (int64_t i = 0; i < count; i++, finding = finding->next)
        if (all || i < EXAMPLES)
            append_finding(finding, text);
    if (!all && count > EXAMPLES)
        text_printf(text, "  ... and %s, which --code %s lists\n",
                    render_count(count - EXAMPLES, "more", "more"), data_string(first, "code"));
    text_printf(text, "  Fix: %s.\n\n", data_string(first, "fix"));
    return finding;
}

static void render_lint(const cJSON *data, Text *text)
{
    const cJSON *finding = data_get(data, "findings")->child;
    json_each (group, data_get(data, "groups"))
        finding = append_group(finding, data_integer(group, "count"), data_bool(data, "all"), text);
    text_printf(text, "%s: %s, %s.\n", data_string(data, "file"),
                data_count(data, "errors", "error", "errors"),
                data_count(data, "warnings", "warning", "warnings"));
}

static void append_step(const cJSON *step, int number, Text *text)
{
    const char *spelling = data_string(step, "spelling");
    text_printf(text, "%2d. %-11s  section %" PRId64 ", %s", number, data_string(step, "result"),
                data_integer(step, "units"), *data_string(step, "kind") ? "version_2 key" : "hash");
    if (strcmp(spelling, "current") != 0)
        text_printf(text, ", spelt %s", spelling);
    text_printf(text, "\n      %s\n", data_string(step, "key"));
    if (optional_get(step, "kernel")) {
        text_append(text, "      ->  ");
        cache_append_value(step, text);
        text_append(text, "\n");
    }
}

static void render_lookup(const cJSON *data, Text *text)
{
    text_printf(text, "%s\nas %s looks it up for %" PRId64 " compute units:\n",
                data_string(data, "layer"), data_string(data, "reader"),
                data_integer(data, "units"));
    const cJSON *steps = data_get(data, "steps"), *hidden = data_get(data, "hidden");
    int number = 0;
    json_each (row, steps)
        append_step(row, ++number, text);
    if (!cJSON_IsObject(data_get(data, "winner"))) {
        text_append(text,
                    *data_string(data, "never_read") ? "" : "No entry, so priority decides.\n");
        return;
    }
    text_append(text, "Winner:\n");
    cache_append_entry(data_get(data, "winner"), "  ", text);
    if (hidden->child)
        text_append(text, "It hides:\n");
    json_each (row, hidden)
        cache_append_entry(row, "  ", text);
}

static void append_some(const cJSON *rows, const char *title, Text *text)
{
    int count = cJSON_GetArraySize(rows);
    if (count)
        text_printf(text, "%s %s:\n", render_count(count, "entry", "entries"), title);
    const cJSON *row = count ? rows->child : NULL;
    for (int i = 0; row && i < MOST_LISTED; i++, row = row->next)
        cache_append_entry(row, "  ", text);
    if (row)
        text_printf(text, "  ... and %s\n", render_count(count - MOST_LISTED, "more", "more"));
}

void cache_append_edit(const cJSON *data, Text *text)
{
    bool dry_run = data_bool(data, "dry_run");
    if (dry_run)
        cache_append_diff(data_get(data, "preview"), text);
    append_some(optional_get(data, "dropped"), "can't be carried over", text);
    append_some(optional_get(data, "conflicts"), "with a value that the diff doesn't expect", text);
    const char *output = optional_string(data, "output");
    text_printf(text, "%s %s%s in %s.\n", entries_in(data, "changed"), dry_run ? "would be " : "",
                data_string(data, "action"), *output ? output : data_string(data, "file"));
}

void cache_append_save(const cJSON *data, Text *text)
{
    const cJSON *saved = data_get(data, "saved"), *conflicts = data_get(data, "conflicts");
    json_each (row, saved)
        text_printf(text, "Saved %s.\n", row->valuestring);
    json_each (row, conflicts)
        cache_append_conflict(row, text);
    if (conflicts->child)
        text_append(text,
                    "Not saved: the file has changed these entries too. Choose with `cache save "
                    "--keep mine` or `--keep theirs`.\n");
    else if (!saved->child)
        text_append(text, "There is nothing to save.\n");
}

static void render_repair(const cJSON *data, Text *text)
{
    const cJSON *lines = data_get(data, "lost_lines");
    if (lines->child) {
        text_printf(text, "Left out %s that made no whole entry, from line%s",
                    data_count(data, "lost_bytes", "byte", "bytes"), lines->child->next ? "s" : "");
        int listed = 0;
        json_each (line, lines)
            if (listed++ < MOST_LISTED)
                text_printf(text, "%s %.0f", line == lines->child ? "" : ",", line->valuedouble);
        text_append(text, listed > MOST_LISTED ? " and more.\n" : ".\n");
    }
    if (data_bool(data, "had_byte_order_mark"))
        text_append(text, "Left out the byte-order mark.\n");
    if (data_integer(data, "rejoined"))
        text_printf(text, "Moved %s out of repeated sections.\n", entries_in(data, "rejoined"));
    if (*optional_string(data, "output"))
        text_printf(text, "Wrote %s to %s.\n", entries_in(data, "entries"),
                    optional_string(data, "output"));
    else
        text_printf(text, "It would keep %s.\n", entries_in(data, "entries"));
}

static void render_decode(const cJSON *data, Text *text)
{
    const cJSON *names = data_get(data, "names");
    int listed = 0, most = optional_get(data, "limit") ? INT32_MAX : MOST_LISTED;
    json_each (name, names)
        if (listed++ < most)
            text_printf(text, "%20s  %s\n", data_string(name, "hash"), data_string(name, "layer"));
    double hashes = data_number(data, "hashes");
    text_printf(text, "%s of %s (%.1f%%), %s.\n", data_count(data, "named", "named", "named"),
                data_count(data, "hashes", "hash", "hashes"),
                hashes > 0 ? 100 * data_number(data, "named") / hashes : 0,
                data_count(data, "new", "of them new", "of them new"));
    text_printf(text,
                "It tried %.3g candidates in %.1f s. The chance that any new name is a false match "
                "is %.1g.\n",
                data_number(data, "candidates"), data_number(data, "seconds"),
                data_number(data, "false_match_chance"));
}

const Renderer cache_renderers[] = {
    {"cache open", render_open},
    {"cache save", cache_append_save},
    {"cache repair", render_repair},
    {"cache stats", render_stats},
    {"cache list", render_entries},
    {"cache lint", render_lint},
    {"cache lookup", render_lookup},
    {"cache set", cache_append_edit},
    {"cache rm", cache_append_edit},
    {"cache pin", cache_append_edit},
    {"cache unpin", cache_append_edit},
    {"cache dedupe", cache_append_edit},
    {"cache prune", cache_append_edit},
    {"cache copy", cache_append_edit},
    {"cache convert", cache_append_edit},
    {"cache apply", cache_append_edit},
    {"cache diff", cache_append_diff},
    {"cache decode", render_decode},
    {0},
};
