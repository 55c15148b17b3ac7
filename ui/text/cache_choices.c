// Text for `cache choices`, whether a catalog or OpenVINO's plugin has answered.
#include "ui/text/display.h"
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

bool choices_is_current(const cJSON *data, const char *kernel, const cJSON *config)
{
    const cJSON *chosen = optional_get(data, "chosen");
    if (!chosen)
        return strcmp(data_string(config, "configuration"), optional_string(data, "running")) == 0;
    return strcmp(kernel, data_string(chosen, "kernel")) == 0 &&
           (!config || data_integer(config, "index") == data_integer(chosen, "index"));
}

const char *choices_remark(const cJSON *candidate)
{
    return !data_bool(candidate, "usable")        ? data_string(candidate, "reason")
           : optional_bool(candidate, "key_only") ? "its conditions on shapes aren't known"
                                                  : optional_string(candidate, "summary");
}

static void render_choices(const cJSON *data, Text *text)
{
    const char *layer = optional_string(data, *optional_string(data, "layer") ? "layer" : "name");
    const char *star = display_symbol("★", "*");
    if (*layer)
        text_printf(text, "%s\n", layer);
    if (*optional_string(data, "catalog"))
        text_printf(text, "Kernels of %s, on %s:\n", data_string(data, "catalog"),
                    *data_string(data, "device") ? data_string(data, "device") : "any device");
    Table table = table_new("||");
    json_each (candidate, optional_get(data, "candidates")) {
        const char *kernel = data_string(candidate, "kernel");
        table_cell(&table, "%s",
                   choices_is_current(data, kernel, NULL) ? star
                   : !data_bool(candidate, "usable")      ? display_symbol("✗", "x")
                   : optional_bool(data, "unchecked")     ? "?"
                                                          : display_symbol("✓", "+"));
        table_cell(&table, "%s", kernel);
        table_cell(&table, "%s", choices_remark(candidate));
    }
    json_each (config, optional_get(data, "configs")) {
        table_cell(&table, "%s",
                   choices_is_current(data, data_string(data, "kernel"), config) ? star : "");
        table_cell(&table, "%" PRId64, data_integer(config, "index"));
        table_cell(&table, "%s", data_string(config, "configuration"));
    }
    table_finish(&table, "  ", text);
    if (optional_get(data, "configs") && !data_bool(data, "usable"))
        text_printf(text, "%s doesn't fit: %s\n", data_string(data, "kernel"),
                    data_string(data, "reason"));
    if (cJSON_IsNumber(optional_get(data, "next")))
        text_printf(text, "--from %" PRId64 " lists more.\n", data_integer(data, "next"));
}

const Renderer cache_choices_renderers[] = {{"cache choices", render_choices}, {0}};
