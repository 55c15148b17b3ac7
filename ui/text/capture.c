// Captured programs: the profile, and what `apply` did.
#include "ui/text/capture.h"

enum { MOST_ROWS_AFTER_CAPTURE = 20 };

void render_sizes(const cJSON *sizes, Text *text)
{
    json_each (size, sizes)
        text_printf(text, "%.0f%s", size->valuedouble, size->next ? "x" : "");
    text_append(text, cJSON_GetArraySize(sizes) ? "" : "any");
}

static void sizes_cell(const cJSON *sizes, Table *table)
{
    SCOPED Text text = {0};
    render_sizes(sizes, &text);
    table_cell(table, "%s", text.data);
}

static void time_cells(const cJSON *row, Table *table)
{
    table_cell(table, "%s", data_count(row, "launches", "", ""));
    table_cell(table, "%s", data_time(row, "total_us"));
    table_cell(table, "%.1f%%", 100 * data_number(row, "share"));
}

static void render_refused(const cJSON *data, Text *text)
{
    const cJSON *rows = data_get(data, "not_captured");
    if (cJSON_GetArraySize(rows)) {
        text_append(text, "Not captured:\n");
        Table table = table_new("entry|>launches|>time|>share|why");
        json_each (row, rows) {
            table_cell(&table, "%s", data_string(row, "entry"));
            time_cells(row, &table);
            table_cell(&table, "%s", data_string(row, "reason"));
        }
        table_finish(&table, "  ", text);
    }
    int64_t unlisted = data_integer(data_get(data, "capture"), "unlisted_launches");
    if (unlisted)
        text_printf(text, "Not captured: %s, after the most distinct ones that a folder holds.\n",
                    render_count(unlisted, "launch", "launches"));
}

void render_profile(const cJSON *data, int most_rows, Text *text)
{
    const cJSON *rows = data_get(data, "layers"), *totals = data_get(data, "capture");
    Table table = table_new(">#|name|>launches|>time|>share|global|local|");
    int number = 0;
    json_each (row, rows) {
        if (++number > most_rows)
            break;
        table_cell(&table, "%d", number);
        table_cell(&table, "%s", data_string(row, "name"));
        time_cells(row, &table);
        sizes_cell(data_get(row, "global"), &table);
        sizes_cell(data_get(row, "local"), &table);
        SCOPED Text remark = {0};
        if (*optional_string(row, "change"))
            text_printf(&remark, "tuned: %s", optional_string(row, "change"));
        if (*data_string(row, "reason")) {
            text_separate(&remark, "; ");
            text_printf(&remark, "local size left alone: %s", data_string(row, "reason"));
        }
        table_cell(&table, "%s", text_view(&remark));
    }
    SCOPED Text unused = {0};
    table_finish(&table, "", number ? text : &unused);
    if (number > most_rows)
        text_printf(text, "... and %d more\n", cJSON_GetArraySize(rows) - most_rows);
    render_refused(data, text);
    text_printf(text, "%s, %s on the device; %s in %s, with %.1f MiB of data.\n",
                data_count(totals, "launches", "launch", "launches"), data_time(totals, "total_us"),
                render_count(cJSON_GetArraySize(rows), "problem", "problems"),
                data_string(totals, "folder"), data_number(totals, "bytes") / (1 << 20));
}

static void render_capture(const cJSON *data, Text *text)
{
    render_profile(data, MOST_ROWS_AFTER_CAPTURE, text);
    if (*data_string(data, "next"))
        text_printf(text, "Next: %s\n", data_string(data, "next"));
}

static void render_apply(const cJSON *data, Text *text)
{
    if (!data_bool(data, "verbose"))
        return;
    Table table = table_new("name|>applied|winner, or why there is none");
    json_each (row, data_get(data, "layers")) {
        bool has_winner = *data_string(row, "change");
        table_cell(&table, "%s", data_string(row, "name"));
        table_cell(&table, "%s", has_winner ? data_count(row, "applied", "", "") : "-");
        table_cell(&table, "%s", data_string(row, has_winner ? "change" : "reason"));
    }
    table_finish(&table, "", text);
    render_refused(data, text);
    text_printf(text, "%s ran with a winner.\n", data_count(data, "applied", "launch", "launches"));
}

const Renderer capture_renderers[] = {{"capture", render_capture}, {"apply", render_apply}, {0}};
