// Renders `devices`, `device show` and `doctor`.
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

static void render_devices(const cJSON *data, Text *text)
{
    Table table = table_new("|>#|Device|Platform|Type|>Units|>Kernels|Capabilities");
    json_each (row, data_get(data, "devices")) {
        bool is_profile = *data_string(row, "profile");
        table_cell(&table, "%s", data_bool(row, "current") ? "*" : "");
        if (is_profile)
            table_cell(&table, "-");
        else
            table_cell(&table, "%" PRId64, data_integer(row, "index"));
        table_cell(&table, "%s", data_string(row, "name"));
        table_cell(&table, "%s", data_string(row, is_profile ? "profile" : "platform"));
        table_cell(&table, "%s", data_string(row, "type"));
        table_cell(&table, "%" PRId64, data_integer(row, "compute_units"));
        if (optional_get(row, "kernels"))
            table_cell(&table, "%" PRId64 "/%" PRId64, data_integer(row, "kernels"),
                       data_integer(row, "catalog_kernels"));
        else
            table_cell(&table, "-");
        render_list_cell(data_get(row, "capabilities"), &table);
    }
    table_finish(&table, "", text);
    json_each (row, data_get(data, "problems"))
        text_printf(text, "Left out: %s\n", row->valuestring);
}

static void add_text_row(Table *table, const char *title, const cJSON *data, const char *field)
{
    if (!*data_string(data, field))
        return;
    table_cell(table, "%s", title);
    table_cell(table, "%s", data_string(data, field));
}

static void add_bytes_row(Table *table, const char *title, const cJSON *data, const char *field)
{
    double kibibytes = data_number(data, field) / 1024;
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
    const cJSON *sizes = data_get(data, "max_work_item_sizes")->child;
    table_cell(table, "compute units");
    table_cell(table, "%" PRId64, data_integer(data, "compute_units"));
    if (strcmp(data_string(data, "type"), "gpu") == 0) {
        table_cell(table, "size");
        table_cell(table, "%s, and %" PRId64 " registers for a work-item",
                   data_count(data, "multiprocessors", "multiprocessor", "multiprocessors"),
                   data_integer(data, "registers"));
    }
    table_cell(table, "work-group");
    table_cell(table, "at most %" PRId64 " items, within %dx%dx%d",
               data_integer(data, "max_work_group_size"), sizes->valueint, sizes->next->valueint,
               sizes->next->next->valueint);
    table_cell(table, "native vector");
    table_cell(table, "%s", data_count(data, "vector_width", "float", "floats"));
    add_bytes_row(table, "local memory", data, "local_memory_bytes");
    add_bytes_row(table, "global memory", data, "global_memory_bytes");
    add_bytes_row(table, "largest buffer", data, "max_allocation_bytes");
}

static void render_device(const cJSON *data, Text *text)
{
    static const char *const texts[] = {"profile", "type",   "platform",
                                        "vendor",  "driver", "version"};
    text_printf(text, "%s\n", data_string(data, "name"));
    Table table = table_new("|");
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        add_text_row(&table, texts[i], data, texts[i]);
    add_limit_rows(&table, data);
    table_cell(&table, "capabilities");
    render_list_cell(data_get(data, "capabilities"), &table);
    const cJSON *extensions = data_get(data, "extensions");
    json_each (extension, extensions) {
        table_cell(&table, "%s", extension == extensions->child ? "extensions" : "");
        table_cell(&table, "%s", extension->valuestring);
    }
    table_finish(&table, "  ", text);
}

static void render_doctor(const cJSON *data, Text *text)
{
    json_each (check, data_get(data, "checks")) {
        bool ok = data_bool(check, "ok");
        text_printf(text, "%s %s %s: %s\n",
                    ok ? display_symbol("✓", "ok  ") : display_symbol("✗", "FAIL"),
                    data_string(check, "check"), data_string(check, "subject"),
                    data_string(check, "message"));
        render_log(optional_string(check, "log"), false, text);
        if (!ok)
            text_printf(text, "  Fix: %s.\n", data_string(check, "fix"));
    }
    text_append(text, data_bool(data, "ok") ? "All is well.\n" : "Some checks failed.\n");
}

const Renderer device_renderers[] = {
    {"devices", render_devices},
    {"device show", render_device},
    {"doctor", render_doctor},
    {0},
};
