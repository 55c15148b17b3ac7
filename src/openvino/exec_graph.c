// An execution graph: the IR that `benchmark_app -exec_graph_path` writes of the compiled model.
#include "openvino/counter_forms.h"

#include "model/read/xml.h"

#include <string.h>

typedef struct {
    const xmlNode *layer;
    long order; // of its launch
    size_t position;
    bool is_result;
} LaunchedNode;

static int compare_order(const void *left, const void *right)
{
    const LaunchedNode *a = left, *b = right;
    return a->order != b->order ? (a->order < b->order ? -1 : 1)
                                : (a->position > b->position) - (a->position < b->position);
}

static char *describe_output(const xmlNode *layer, const xmlNode *data)
{
    Text text = {0};
    const char *separator = " ";
    text_printf(&text, "%s %s", xml_property(data, "outputPrecisions"),
                xml_property(data, "outputLayouts"));
    for (const xmlNode *size = xml_child(xml_child(xml_child(layer, "output"), "port"), "dim");
         size; size = xml_next_alike(size), separator = "x") {
        char *number = xstrdup(xml_text(size->children));
        const char *trimmed = text_trim(number);
        text_printf(&text, "%s%s", separator, strcmp(trimmed, "-1") == 0 ? "?" : trimmed);
        free(number);
    }
    return text_take(&text);
}

static bool add_layer(const xmlNode *layer, bool is_last, CounterBuilder *builder, Error *error)
{
    const xmlNode *data = xml_child(layer, "data");
    const char *time = xml_property(data, "execTimeMcs");
    char *output = describe_output(layer, data);
    CounterRow row = {.name = xml_property(layer, "name"),
                      .type = xml_property(layer, "type"),
                      .exec_type = xml_property(data, "primitiveType"),
                      .output = output,
                      .nodes = xml_property(data, "originalLayersNames")};
    // The layer before a Result takes the output's name here, but has its own in the counters.
    SCOPED char *first_node = xstrndup(row.nodes, strcspn(row.nodes, ","));
    if (is_last && *first_node)
        row.name = first_node;
    // Without profiling, every layer says so, also those that run.
    bool is_timed = *time && strcmp(time, "not_executed") != 0;
    if (!is_timed && strcmp(row.exec_type, "undef") == 0)
        row.status = "OPTIMIZED_OUT";
    bool ok = (!is_timed || counters_parse_time("", time, &row.time_us, error)) &&
              counters_add(builder, &row, error);
    free(output);
    return ok || error_prefix(error, "line %ld", xml_line(layer));
}

bool counters_read_graph(const char *text, CounterBuilder *builder, Error *error)
{
    Text content = {0};
    text_append(&content, text);
    xmlDoc *document = xml_parse(&content, error);
    text_free(&content);
    if (!document)
        return false;
    VECTOR(LaunchedNode) layers = {0};
    for (const xmlNode *layer = xml_child(xml_child(xml_root(document, "net"), "layers"), "layer");
         layer; layer = xml_next_alike(layer)) {
        LaunchedNode found = {layer,
                              strtol(xml_property(xml_child(layer, "data"), "execOrder"), NULL, 10),
                              layers.count};
        // A Result repeats the kernel and the time of the layer before it, and constants never run.
        const char *type = xml_property(layer, "type");
        found.is_result = strcmp(type, "Result") == 0;
        if (strcmp(type, "Const") != 0)
            vector_push(&layers, found);
    }
    vector_sort(&layers, compare_order);
    bool ok = true;
    vector_each (found, &layers) {
        bool is_last =
            found != vector_last(&layers) && found[1].is_result && found[1].order == found->order;
        ok = ok && (found->is_result || add_layer(found->layer, is_last, builder, error));
    }
    vector_free(&layers);
    xml_free(document);
    return ok;
}
