// Text for the rows of benchmark_app's counters or of an execution graph.
#include "ui/text/render.h"

#include <inttypes.h>

static void render_layers(const cJSON *data, Text *text)
{
    const cJSON *layers = data_get(data, "layers");
    bool is_graph = optional_get(layers->child, "output_tensor");
    double total = data_number(data, "time_us");
    Table table = table_new(is_graph ? ">#|name|type|kernel|>time|>share|output"
                                     : ">#|name|type|kernel|>time|>share|precision");
    json_each (layer, layers) {
        const char *kernel = data_string(layer, "kernel");
        double time = optional_number(layer, "time_us");
        table_cell(&table, "%" PRId64, data_integer(layer, "row"));
        table_cell(&table, "%s", data_string(layer, "name"));
        table_cell(&table, "%s", data_string(layer, "type"));
        table_cell(&table, "%s", *kernel ? kernel : "none");
        table_cell(&table, "%s", render_time(time));
        if (time > 0)
            table_cell(&table, "%.1f%%", 100 * time / total);
        else
            table_cell(&table, "%s", "");
        table_cell(&table, "%s", data_string(layer, is_graph ? "output_tensor" : "precision"));
    }
    table_finish(&table, "", text);
    if (total > 0)
        text_printf(text, "%s in all, from %s.\n", render_time(total),
                    render_count(data_integer(data, "requests"), "request", "requests, averaged"));
}

static void render_row(const cJSON *data, Text *text)
{
    static const char *const members[][2] = {
        {"layer", "name"},    {"type", "type"},           {"status", "status"},
        {"kernel", "kernel"}, {"precision", "precision"}, {"output", "output_tensor"},
        {"fused", "fused"}};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (*optional_string(data, members[i][1]))
            text_printf(text, "%-10s %s\n", members[i][0], optional_string(data, members[i][1]));
    text_printf(text, "%-10s %s\n", "time", render_time(optional_number(data, "time_us")));
}

const Renderer counter_renderers[] = {
    {"counters layers", render_layers},
    {"counters explain", render_row},
    {0},
};
