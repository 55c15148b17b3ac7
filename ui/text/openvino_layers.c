// `layers` under the openvino catalog.
#include "ui/text/render.h"

#include <inttypes.h>
#include <string.h>

// Of "f16 bfyx 1x3x8x8".
static char *layout_of(const char *tensor)
{
    const char *layout = tensor + strcspn(tensor, " ");
    layout += *layout == ' ';
    return xstrndup(layout, strcspn(layout, " "));
}

char *render_openvino_layouts(const cJSON *layer)
{
    SCOPED char *input = layout_of(optional_string(layer, "input_tensor"));
    SCOPED char *output = layout_of(optional_string(layer, "output_tensor"));
    return *input && strcmp(input, output) != 0 ? xasprintf("%s > %s", input, output)
                                                : xstrdup(output);
}

const char *render_openvino_entry(const cJSON *layer)
{
    return *optional_string(layer, "key") ? data_string(layer, "entry") : "-";
}

static void render_remarks(const cJSON *data, Text *text)
{
    SCOPED_STRINGS Strings reasons = {0};
    json_each (layer, data_get(data, "layers")) {
        const cJSON *found = data_get(layer, "found");
        const char *reason = data_string(layer, "no_lookup");
        if (strcmp(data_string(layer, "entry"), "ignored") == 0)
            text_printf(text, "%s ignores its entry in section %s: %s\n",
                        data_string(layer, "name"), data_string(found, "units"),
                        *data_string(found, "kernel") ? data_string(found, "kernel")
                                                      : "it is malformed");
        if (*reason && !strings_contain(&reasons, reason))
            strings_add(&reasons, reason);
    }
    vector_each (reason, &reasons)
        text_printf(text, "An entry of - means no lookup: %s.\n", *reason);
}

static void render_layers(const cJSON *data, Text *text)
{
    bool timed = !data_bool(data, "simulated");
    Table table = table_new(timed ? ">#|name|output|layout|kernel|entry|>time|configuration"
                                  : ">#|name|output|layout|kernel|entry|configuration");
    json_each (layer, data_get(data, "layers")) {
        const char *shape = strrchr(data_string(layer, "output_tensor"), ' ');
        SCOPED char *layouts = render_openvino_layouts(layer);
        table_cell(&table, "%" PRId64, data_integer(layer, "row"));
        table_cell(&table, "%s", data_string(layer, "name"));
        table_cell(&table, "%s", shape ? shape + 1 : "");
        table_cell(&table, "%s", layouts);
        table_cell(&table, "%s", data_string(layer, "kernel"));
        table_cell(&table, "%s", render_openvino_entry(layer));
        if (timed)
            table_cell(&table, "%s", render_time(optional_number(layer, "time_us")));
        table_cell(&table, "%s", data_string(layer, "configuration"));
    }
    table_finish(&table, "", text);
    text_printf(text, "\nOpenVINO %s on %s%s, with %s.\n", data_string(data, "openvino"),
                data_string(data, "device"), timed ? "" : " (simulated, so no times)",
                *data_string(data, "cache") ? data_string(data, "cache") : "no cache");
    if (optional_number(data, "inference_us") > 0)
        text_printf(text, "An inference takes %s.\n",
                    render_time(optional_number(data, "inference_us")));
    render_remarks(data, text);
}

const Renderer openvino_layers_renderers[] = {{"openvino layers", render_layers}, {0}};
