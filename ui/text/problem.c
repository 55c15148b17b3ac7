// Renders the commands on a problem's rows.
#include "ui/text/problem.h"

#include "tune/config.h"
#include "ui/text/capture.h"
#include "ui/text/display.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

// Without the problem's name, which the row's says or the user knows.
static void cell_size(Table *table, const cJSON *row)
{
    SCOPED Text size = {0};
    render_config(data_get(row, "size"), &size);
    table_cell(table, "%s", size.length ? size.data : "-");
}

void problem_cell_config(Table *table, const cJSON *row, const char *otherwise, const char *after)
{
    SCOPED Text config = {0};
    render_config(optional_get(row, "config"), &config);
    table_cell(table, "%s%s",
               config.length                 ? config.data
               : optional_get(row, "config") ? "(no tunables)"
                                             : otherwise,
               after);
}

// A problem has one kernel, so the choice by priority is its default configuration.
static const char *source_of(const cJSON *row)
{
    return strcmp(data_string(row, "source"), "priority") == 0 ? "default"
                                                               : data_string(row, "source");
}

void problem_append_verifications(const cJSON *rows, const char *verb, bool only_timed, Text *text)
{
    SCOPED_STRINGS Strings kinds = {0};
    json_each (row, rows)
        if ((!only_timed || data_number(row, "time_us") > 0) &&
            !strings_contain(&kinds, data_string(row, "verification")))
            strings_add(&kinds, data_string(row, "verification"));
    enum { MOST_SHOWN = 3 };
    if (kinds.count > MOST_SHOWN) {
        text_printf(text, "%s %s and others; `explain` names each row's.\n", verb, kinds.items[0]);
        return;
    }
    vector_each (kind, &kinds) {
        SCOPED Text names = {0};
        json_each (row, rows) {
            if (kinds.count > 1 && strcmp(data_string(row, "verification"), *kind) == 0) {
                text_separate(&names, ", ");
                text_append(&names, data_string(row, "name"));
            }
        }
        text_printf(text, "%s %s%s%s.\n", verb, *kind, names.length ? ": " : "", text_view(&names));
    }
}

static void append_row_remarks(const cJSON *row, Text *text)
{
    const char *name = data_string(row, "name");
    if (optional_get(row, "stale_reason"))
        text_printf(text, "%s: its winner is stale: %s.\n", name,
                    optional_string(row, "stale_reason"));
    if (optional_get(row, "reason"))
        text_printf(text, "%s: %s\n", name, optional_string(row, "reason"));
    render_log(optional_string(row, "log"), false, text);
}

static void render_rows(const cJSON *data, Text *text)
{
    if (optional_get(data, "capture")) {
        render_profile(data, INT_MAX, text);
        return;
    }
    const cJSON *rows = data_get(data, "layers");
    Table table = table_new(">#|name|entry|size|source|>time|configuration");
    json_each (row, rows) {
        table_cell(&table, "%" PRId64, data_integer(row, "row"));
        table_cell(&table, "%s", data_string(row, "name"));
        table_cell(&table, "%s", data_string(row, "entry"));
        cell_size(&table, row);
        table_cell(&table, "%s%s", source_of(row), data_bool(row, "stale") ? " (stale)" : "");
        table_cell(&table, "%s", render_time(optional_number(row, "time_us")));
        problem_cell_config(&table, row, "(none is valid)", "");
    }
    table_finish(&table, "", text);
    problem_append_verifications(rows, "Outputs are compared with", false, text);
    json_each (row, rows) {
        if (optional_get(row, "untunable"))
            text_printf(text, "%s has nothing to tune: %s\n", data_string(row, "name"),
                        optional_string(row, "untunable"));
        append_row_remarks(row, text);
    }
}

static void append_joined(const cJSON *list, const char *separator, Text *text)
{
    json_each (item, list) {
        SCOPED char *value = tunable_value_format(tunable_value_from_json(item));
        text_printf(text, "%s%s", value, item->next ? separator : "");
    }
}

static void append_launches(const cJSON *data, Text *text)
{
    json_each (launch, optional_get(data, "launches")) {
        text_printf(text, "  %s(", data_string(launch, "entry"));
        append_joined(data_get(launch, "args"), ", ", text);
        text_append(text, ")  global ");
        append_joined(data_get(launch, "global"), "x", text);
        text_append(text, cJSON_IsArray(data_get(launch, "local")) ? ", local "
                                                                   : ", the driver's local size");
        append_joined(data_get(launch, "local"), "x", text);
        text_append(text, data_bool(launch, "prepare") ? ", untimed\n" : "\n");
    }
    if (*optional_string(data, "options"))
        text_printf(text, "  built with %s\n", optional_string(data, "options"));
}

static void append_space(const cJSON *data, Text *text)
{
    const char *about = data_bool(data, "valid_is_exact") ? "" : "about ";
    text_printf(text, "\n%s, of which %s%s on %s\n",
                data_count(data, "count", "configuration", "configurations"), about,
                data_count(data, "valid", "is valid", "are valid"), data_string(data, "device"));
    Table table = table_new("|");
    json_each (tunable, data_get(data, "tunables")) {
        SCOPED Text values = {0};
        append_joined(tunable, ", ", &values);
        table_cell(&table, "%s", tunable->string);
        table_cell(&table, "%s", text_view(&values));
    }
    table_finish(&table, "  ", text);
    const cJSON *reasons = data_get(data_get(data, "candidates")->child, "reasons");
    if (!reasons->child)
        return;
    text_append(text, "\nRuled out, each by the first rule that it breaks, with an example:\n");
    table = table_new(">|");
    json_each (reason, reasons) {
        table_cell(&table, "%s%s", about, data_count(reason, "count", "", ""));
        table_cell(&table, "%s", data_string(reason, "message"));
    }
    table_finish(&table, "  ", text);
}

static void render_explanation(const cJSON *data, Text *text)
{
    const cJSON *chosen = data_get(data, "chosen");
    text_printf(text, "%s: %s (%s)\n", data_string(data, "name"), data_string(data, "spec"),
                data_string(data, "file"));
    if (*data_string(data, "summary"))
        text_printf(text, "%s\n", data_string(data, "summary"));
    if (cJSON_IsObject(chosen)) {
        bool is_tuned = optional_number(chosen, "time_us") > 0;
        text_printf(text, "Runs %s%s%s%s%s\n", is_tuned ? "the winner" : "the default",
                    *data_string(chosen, "configuration") ? " " : "",
                    data_string(chosen, "configuration"), is_tuned ? ", which took " : "",
                    is_tuned ? data_time(chosen, "time_us") : "");
    }
    append_launches(data, text);
    if (optional_get(data, "default_moved"))
        text_printf(text, "The default is the nearest valid one to the tunables' own: %s\n",
                    optional_string(data, "default_moved"));
    text_printf(text, "Outputs are compared with %s.\n", data_string(data, "verification"));
    if (optional_get(data, "untunable"))
        text_printf(text, "It has nothing to tune: %s\n", optional_string(data, "untunable"));
    append_row_remarks(data, text);
    append_space(data, text);
}

static void add_bench_row(Table *table, const cJSON *row, bool has_baseline)
{
    double time_us = data_number(row, "time_us");
    table_cell(table, "%s", data_string(row, "name"));
    table_cell(table, "%s", source_of(row));
    table_cell(table, "%s", time_us > 0 ? render_time(time_us) : data_string(row, "status"));
    if (time_us > 0)
        table_cell(table, "%s%.1f%%", display_symbol("±", "+-"),
                   100 * data_number(row, "spread_us") / time_us);
    else
        table_cell(table, "-");
    static const char *const rates[] = {"gflops", "gb_per_s"};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        double rate = optional_number(row, rates[i]);
        table_cell(table, "%s", rate > 0 ? render_briefly("%.1f", rate) : "-");
    }
    if (optional_get(row, "change"))
        table_cell(table, "%+.1f%%%s", 100 * optional_number(row, "change"),
                   data_bool(row, "regressed") ? " SLOWER" : "");
    else if (has_baseline)
        table_cell(table, "-");
    problem_cell_config(table, row, "-", "");
}

#define BENCH_TITLES "Row|Source|>Time|>Spread|>GFLOP/s|>GB/s"

static void render_bench(const cJSON *data, Text *text)
{
    const cJSON *rows = data_get(data, "layers");
    bool has_baseline = optional_get(data, "regressions");
    Table table = table_new(has_baseline ? BENCH_TITLES "|Change|Configuration"
                                         : BENCH_TITLES "|Configuration");
    json_each (row, rows)
        add_bench_row(&table, row, has_baseline);
    table_finish(&table, "", text);
    SCOPED char *verb = xasprintf("Verified on %s against", data_string(data, "device"));
    problem_append_verifications(rows, verb, true, text);
    if (has_baseline)
        text_printf(text, "%s slower than the baseline by more than %g%% and the noise.\n",
                    data_count(data, "regressions", "row is", "rows are"),
                    100 * data_number(data, "max_regression"));
    json_each (row, rows)
        append_row_remarks(row, text);
}

const Renderer problem_renderers[] = {
    {"problem layers", render_rows},
    {"problem explain", render_explanation},
    {"problem bench", render_bench},
    {"problem tune", problem_render_tuning},
    {0},
};
