// Renders `devices`, `device show` and `doctor`.
#include "ui/text/display.h"
#include "ui/text/render.h"
#include "ui/text/table.h"

#include <inttypes.h>

static void add_list_cell(Table *table, const cJSON *list)
{
    Text names = {0};
    render_list(list, &names);
    table_cell(table, "%s", text_view(&names));
    text_free(&names);
}

static void render_devices(const cJSON *data, Text *text)
{
    Table table = table_new("|>#|Device|Platform|Type|>Units|>Kernels|Capabilities");
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(data, "devices")) {
        bool is_profile = *json_string(row, "profile");
        table_cell(&table, "%s", json_bool(row, "current") ? "*" : "");
        if (is_profile)
            table_cell(&table, "-");
        else
            table_cell(&table, "%" PRId64, json_integer(row, "index"));
        table_cell(&table, "%s", json_string(row, "name"));
        table_cell(&table, "%s", json_string(row, is_profile ? "profile" : "platform"));
        table_cell(&table, "%s", json_string(row, "type"));
        table_cell(&table, "%" PRId64, json_integer(row, "compute_units"));
        table_cell(&table, "%" PRId64 "/%" PRId64, json_integer(row, "kernels"),
                   json_integer(row, "catalog_kernels"));
        add_list_cell(&table, json_get(row, "capabilities"));
    }
    table_finish(&table, "", text);
    cJSON_ArrayForEach (row, json_get(data, "problems"))
        text_printf(text, "Left out: %s\n", row->valuestring);
}

static void add_text_row(Table *table, const char *title, const cJSON *data, const char *field)
{
    if (!*json_string(data, field))
        return;
    table_cell(table, "%s", title);
    table_cell(table, "%s", json_string(data, field));
}

static void add_bytes_row(Table *table, const char *title, const cJSON *data, const char *field)
{
    double kibibytes = json_number(data, field) / 1024;
    if (kibibytes == 0)
        return;
    table_cell(table, "%s", title);
    if (kibibytes < 8192)
        table_cell(table, "%g KiB", kibibytes);
    else
        table_cell(table, "%.0f MiB", kibibytes / 1024);
}

static void add_limit_rows(Table *table, const cJSON *data)
{
    const cJSON *sizes = json_get(data, "max_work_item_sizes")->child;
    table_cell(table, "compute units");
    table_cell(table, "%" PRId64, json_integer(data, "compute_units"));
    table_cell(table, "work-group");
    table_cell(table, "at most %" PRId64 " items, within %dx%dx%d",
               json_integer(data, "max_work_group_size"), sizes->valueint, sizes->next->valueint,
               sizes->next->next->valueint);
    table_cell(table, "native vector");
    table_cell(table, "%s", render_count(json_integer(data, "vector_width"), "float", "floats"));
    add_bytes_row(table, "local memory", data, "local_memory_bytes");
    add_bytes_row(table, "global memory", data, "global_memory_bytes");
    add_bytes_row(table, "largest buffer", data, "max_allocation_bytes");
}

static void render_device(const cJSON *data, Text *text)
{
    static const char *const texts[] = {"profile", "type",   "platform",
                                        "vendor",  "driver", "version"};
    text_printf(text, "%s\n", json_string(data, "name"));
    Table table = table_new("|");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        add_text_row(&table, texts[i], data, texts[i]);
    add_limit_rows(&table, data);
    table_cell(&table, "capabilities");
    add_list_cell(&table, json_get(data, "capabilities"));
    const cJSON *extensions = json_get(data, "extensions"), *extension;
    cJSON_ArrayForEach (extension, extensions) {
        table_cell(&table, "%s", extension == extensions->child ? "extensions" : "");
        table_cell(&table, "%s", extension->valuestring);
    }
    table_finish(&table, "  ", text);
}

static void render_doctor(const cJSON *data, Text *text)
{
    const cJSON *check;
    cJSON_ArrayForEach (check, json_get(data, "checks")) {
        bool ok = json_bool(check, "ok");
        text_printf(text, "%s %s %s: %s\n",
                    ok ? display_symbol("✓", "ok  ") : display_symbol("✗", "FAIL"),
                    json_string(check, "check"), json_string(check, "subject"),
                    json_string(check, "message"));
        render_log(json_string(check, "log"), false, text);
        if (!ok)
            text_printf(text, "  Fix: %s.\n", json_string(check, "fix"));
    }
    text_append(text, json_bool(data, "ok") ? "All is well.\n" : "Some checks failed.\n");
}

const Renderer device_renderers[] = {
    {"devices", render_devices},
    {"device show", render_device},
    {"doctor", render_doctor},
    {0},
};
