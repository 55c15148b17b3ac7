// Edits of the entries of OpenVINO's layers.
#include "ui/text/cache_rows.h"

#include <string.h>

static void append_row(const cJSON *row, bool is_set, Text *text)
{
    const char *kernel = data_string(row, "kernel"), *was = data_string(row, "kernel_before");
    const char *config = data_string(row, "configuration"),
               *old_config = data_string(row, "configuration_before");
    const char *entry = data_string(row, "entry");
    text_printf(text, "%s%s\n", data_string(row, "name"),
                data_bool(row, "named")    ? ""
                : *data_string(row, "key") ? ", which shares the entry"
                : *was                     ? ", which changes with it"
                                           : ", which the plugin adds");
    bool is_same = strcmp(kernel, was) == 0 && strcmp(config, old_config) == 0;
    if (*was && !is_same)
        text_printf(text, "  ran   %s  %s\n", was, old_config);
    text_printf(text, "  runs  %s  %s%s\n", kernel, config, is_same ? " (as before)" : "");
    if (strcmp(entry, "ignored") == 0)
        text_append(text, "  It ignores the entry that it finds.\n");
    else if (!is_set && strcmp(entry, "obeyed") == 0)
        text_append(text, "  It obeys another entry, which `cache lookup` shows.\n");
}

static void append_usage(const cJSON *data, Text *text)
{
    if (*optional_string(data, "usage"))
        text_printf(text, "\n%s\n", optional_string(data, "usage"));
}

static void render_row_edit(const cJSON *data, Text *text)
{
    cache_append_edit(data, text);
    bool is_set = optional_get(data, "kernel");
    if (is_set)
        text_printf(text, "Compiled again: the plugin obeys %s, index %.0f.\n",
                    data_string(data, "kernel"), data_number(data, "index"));
    if (is_set || data_integer(data, "changed"))
        json_each (row, data_get(data, "layers"))
            append_row(row, is_set, text);
    json_each (row, data_get(data, "layers_gone"))
        text_printf(text, "%s no longer runs.\n", row->valuestring);
    append_usage(data, text);
}

static void render_save_with_folder(const cJSON *data, Text *text)
{
    cache_append_save(data, text);
    append_usage(data, text);
}

const Renderer openvino_edit_renderers[] = {
    {"openvino cache set", render_row_edit},
    {"openvino cache rm", render_row_edit},
    {"openvino cache save", render_save_with_folder},
    {0},
};
