// Renders `kernel check`.
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_UNTESTED = 2 };

static void append_remark(const cJSON *row, Text *text)
{
    const cJSON *untested = data_get(row, "untested"), *refused = data_get(row, "refused_options");
    if (!cJSON_IsObject(data_get(row, "failure")))
        text_append(text, data_string(row, "reason"));
    int gaps = cJSON_GetArraySize(untested);
    for (int i = 0; i < gaps && i < MOST_UNTESTED; i++)
        text_printf(text, "%s%s",
                    i ? ", " : "untested: ", cJSON_GetStringValue(cJSON_GetArrayItem(untested, i)));
    if (gaps > MOST_UNTESTED)
        text_printf(text, " and %d more", gaps - MOST_UNTESTED);
    if (cJSON_GetArraySize(refused) && data_integer(row, "layers")) {
        text_separate(text, "; ");
        text_append(text, "the driver refuses ");
        render_list(refused, text);
    }
}

// The table has room for only a few.
static void append_all_untested(const cJSON *row, Text *text)
{
    if (cJSON_GetArraySize(data_get(row, "untested")) <= MOST_UNTESTED)
        return;
    SCOPED Text list = {0};
    render_list(data_get(row, "untested"), &list);
    text_append(text, "\nUntested:\n");
    render_paragraph(text_view(&list), 2, text);
}

static void append_failure(const char *kernel, const cJSON *failure, Text *text)
{
    text_printf(text, "\n%s: %s\n", kernel, data_string(failure, "reason"));
    render_log(data_string(failure, "log"), false, text);
    text_printf(text, "  layer:       %s\n", data_string(failure, "layer"));
    if (strcmp(data_string(failure, "layer"), data_string(failure, "first_layer")) != 0)
        text_printf(text, "  shrunk from: %s\n", data_string(failure, "first_layer"));
    text_printf(text, "  repeat with: %s\n", data_string(failure, "command"));
}

static void render_check(const cJSON *data, Text *text)
{
    Table table = table_new("kernel|result|>layers|>configs|>of tolerance|");
    json_each (row, data_get(data, "kernels")) {
        SCOPED Text remark = {0};
        append_remark(row, &remark);
        table_cell(&table, "%s", data_string(row, "kernel"));
        table_cell(&table, "%s", data_string(row, "status"));
        table_cell(&table, "%" PRId64, data_integer(row, "layers"));
        table_cell(&table, "%" PRId64, data_integer(row, "configs"));
        if (data_integer(row, "layers"))
            table_cell(&table, "%.0f%%", 100 * data_number(row, "worst_error"));
        else
            table_cell(&table, "-");
        table_cell(&table, "%s", text_view(&remark));
    }
    table_finish(&table, "", text);
    if (cJSON_GetArraySize(data_get(data, "kernels")) == 1)
        append_all_untested(data_get(data, "kernels")->child, text);
    json_each (row, data_get(data, "kernels"))
        if (cJSON_IsObject(data_get(row, "failure")))
            append_failure(data_string(row, "kernel"), data_get(row, "failure"), text);
    text_printf(text,
                "\n%" PRId64 " passed, %" PRId64 " failed, %" PRId64
                " skipped on %s, with seed %" PRId64 ", in %s\n",
                data_integer(data, "passed"), data_integer(data, "failed"),
                data_integer(data, "skipped"), data_string(data, "device"),
                data_integer(data, "seed"), render_clock(data_number(data, "seconds")));
}

const Renderer kernel_check_renderers[] = {
    {"kernel check", render_check},
    {0},
};
