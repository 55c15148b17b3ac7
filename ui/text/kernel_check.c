// Renders `kernel check`.
#include "ui/text/render.h"
#include "ui/text/table.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_UNTESTED = 2 };

static void append_remark(const cJSON *row, Text *text)
{
    const cJSON *untested = json_get(row, "untested"), *refused = json_get(row, "refused_options");
    if (!cJSON_IsObject(json_get(row, "failure")))
        text_append(text, json_string(row, "reason"));
    int gaps = cJSON_GetArraySize(untested);
    for (int i = 0; i < gaps && i < MOST_UNTESTED; i++)
        text_printf(text, "%s%s",
                    i ? ", " : "untested: ", cJSON_GetStringValue(cJSON_GetArrayItem(untested, i)));
    if (gaps > MOST_UNTESTED)
        text_printf(text, " and %d more", gaps - MOST_UNTESTED);
    if (cJSON_GetArraySize(refused) && json_integer(row, "layers")) {
        text_separate(text, "; ");
        text_append(text, "the driver refuses ");
        render_list(refused, text);
    }
}

// The table has room for only a few.
static void append_all_untested(const cJSON *row, Text *text)
{
    if (cJSON_GetArraySize(json_get(row, "untested")) <= MOST_UNTESTED)
        return;
    Text list = {0};
    render_list(json_get(row, "untested"), &list);
    text_append(text, "\nUntested:\n");
    render_paragraph(text_view(&list), 2, text);
    text_free(&list);
}

static void append_failure(const char *kernel, const cJSON *failure, Text *text)
{
    text_printf(text, "\n%s: %s\n", kernel, json_string(failure, "reason"));
    render_log(json_string(failure, "log"), false, text);
    text_printf(text, "  layer:       %s\n", json_string(failure, "layer"));
    if (strcmp(json_string(failure, "layer"), json_string(failure, "first_layer")) != 0)
        text_printf(text, "  shrunk from: %s\n", json_string(failure, "first_layer"));
    text_printf(text, "  repeat with: %s\n", json_string(failure, "command"));
}

static void render_check(const cJSON *data, Text *text)
{
    Table table = table_new("kernel|result|>layers|>configs|>of tolerance|");
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(data, "kernels")) {
        Text remark = {0};
        append_remark(row, &remark);
        table_cell(&table, "%s", json_string(row, "kernel"));
        table_cell(&table, "%s", json_string(row, "status"));
        table_cell(&table, "%" PRId64, json_integer(row, "layers"));
        table_cell(&table, "%" PRId64, json_integer(row, "configs"));
        if (json_integer(row, "layers"))
            table_cell(&table, "%.0f%%", 100 * json_number(row, "worst_error"));
        else
            table_cell(&table, "-");
        table_cell(&table, "%s", text_view(&remark));
        text_free(&remark);
    }
    table_finish(&table, "", text);
    if (cJSON_GetArraySize(json_get(data, "kernels")) == 1)
        append_all_untested(json_get(data, "kernels")->child, text);
    cJSON_ArrayForEach (row, json_get(data, "kernels"))
        if (cJSON_IsObject(json_get(row, "failure")))
            append_failure(json_string(row, "kernel"), json_get(row, "failure"), text);
    text_printf(text,
                "\n%" PRId64 " passed, %" PRId64 " failed, %" PRId64
                " skipped on %s, with seed %" PRId64 ", in %s\n",
                json_integer(data, "passed"), json_integer(data, "failed"),
                json_integer(data, "skipped"), json_string(data, "device"),
                json_integer(data, "seed"), render_clock(json_number(data, "seconds")));
}

const Renderer kernel_check_renderers[] = {
    {"kernel check", render_check},
    {0},
};
