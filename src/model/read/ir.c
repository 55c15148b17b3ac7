// Reads OpenVINO's IR into a graph: layers and edges from the .xml, constants from the .bin.
#include "base/file.h"
#include "base/number.h"
#include "model/read/formats.h"
#include "model/read/ir_translate.h"
#include "model/read/xml.h"

#include <inttypes.h>
#include <string.h>

// The ONNX opset whose operators mean what OpenVINO's do.
enum { EQUIVALENT_OPSET = 20 };

typedef struct {
    Graph *graph;
    char *weights_path;
    Text weights;
    Map ports; // from "LAYER:PORT", of an input or an output, to its edge
    Error *error;
} Reader;

// Anything but a plain number, such as -1, ? or 1..8, is a dynamic size.
static int64_t parse_size(const char *text)
{
    char *end;
    int64_t size = strtoll(text, &end, 10);
    return end == text || end[strspn(end, " \t\r\n")] || size < 0 ? SIZE_DYNAMIC : size;
}

static bool port_edge(const Reader *reader, const char *layer, const char *port, int *edge)
{
    char *key = xasprintf("%s:%s", layer, port);
    size_t position = 0;
    bool found = map_get(&reader->ports, key, &position);
    *edge = (int)position;
    free(key);
    return found;
}

static void connect_port(Reader *reader, const char *layer, const char *port, int edge)
{
    char *key = xasprintf("%s:%s", layer, port);
    map_set(&reader->ports, key, (size_t)edge);
    free(key);
}

// An edge takes its port's first name, or else its layer's.
static void add_port_edge(Reader *reader, const xmlNode *layer, const xmlNode *port)
{
    const char *names = xml_property(port, "names");
    Text name = {0};
    text_append_bytes(&name, names, strcspn(names, ","));
    if (!name.length)
        text_append(&name, xml_property(layer, "name"));
    while (map_get(&reader->graph->edges_by_name, text_view(&name), NULL))
        text_printf(&name, ":%s.%s", xml_property(layer, "id"), xml_property(port, "id"));
    int position = graph_edge(reader->graph, text_view(&name));
    text_free(&name);
    connect_port(reader, xml_property(layer, "id"), xml_property(port, "id"), position);

    Edge *edge = &reader->graph->edges.items[position];
    const char *precision = xml_property(port, "precision");
    edge->array.integer = *precision && (strchr("IU", *precision) || !strcmp(precision, "BOOL"));
    edge->shaped = true;
    for (const xmlNode *size = xml_child(port, "dim"); size; size = xml_next_alike(size)) {
        edge->shaped = edge->array.shape.rank < MAX_RANK;
        if (edge->shaped)
            shape_append(&edge->array.shape, parse_size(xml_text(size->children)));
    }
}

static bool connect_edges(Reader *reader, const xmlNode *net)
{
    for (const xmlNode *layer = xml_child(xml_child(net, "layers"), "layer"); layer;
         layer = xml_next_alike(layer)) {
        for (const xmlNode *port = xml_child(xml_child(layer, "output"), "port"); port;
             port = xml_next_alike(port))
            add_port_edge(reader, layer, port);
    }
    for (const xmlNode *link = xml_child(xml_child(net, "edges"), "edge"); link;
         link = xml_next_alike(link)) {
        const char *layer = xml_property(link, "from-layer"),
                   *port = xml_property(link, "from-port");
        int edge;
        if (!port_edge(reader, layer, port, &edge)) {
            return error_set(reader->error, ERROR_INPUT,
                             "line %ld: an edge comes from port %s of layer %s, which isn't there",
                             xml_line(link), port, layer);
        }
        connect_port(reader, xml_property(link, "to-layer"), xml_property(link, "to-port"), edge);
    }
    return true;
}

static bool read_ports(Reader *reader, const xmlNode *layer, const char *side, Positions *edges)
{
    for (const xmlNode *port = xml_child(xml_child(layer, side), "port"); port;
         port = xml_next_alike(port)) {
        int edge;
        if (!port_edge(reader, xml_property(layer, "id"), xml_property(port, "id"), &edge)) {
            return error_set(reader->error, ERROR_INPUT, "no edge leads to its port %s",
                             xml_property(port, "id"));
        }
        vector_push(edges, edge);
    }
    return true;
}

static bool read_constant(Reader *reader, const xmlNode *data, Edge *edge)
{
    int64_t offset, size;
    edge->constant = true;
    if (!shape_check(&edge->array.shape, reader->error) ||
        !number_parse_integer(xml_property(data, "offset"), 0, INT64_MAX / 2, &offset,
                              reader->error) ||
        !number_parse_integer(xml_property(data, "size"), 0, INT64_MAX / 2, &size, reader->error))
        return false;
    if (reader->graph->missing_weights || edge->element == ELEMENT_OTHER)
        return true;
    if ((size_t)(offset + size) > reader->weights.length) {
        return error_set(reader->error, ERROR_INPUT,
                         "its data ends at byte %" PRId64 ", but %s has only %zu: it is truncated "
                         "or another model's",
                         offset + size, reader->weights_path, reader->weights.length);
    }
    return array_decode(&reader->graph->pool, &edge->array, edge->element,
                        text_view(&reader->weights) + offset, (size_t)size, reader->error);
}

// A Parameter or a Const.
static bool read_source(Reader *reader, const xmlNode *layer, const Positions *outputs)
{
    if (outputs->count != 1)
        return error_set(reader->error, ERROR_INPUT, "it must have one output");
    Edge *edge = &reader->graph->edges.items[outputs->items[0]];
    edge->element = ir_element(xml_property(xml_child(layer, "data"), "element_type"));
    edge->array.integer = element_is_integer(edge->element);
    if (strcmp(xml_property(layer, "type"), "Const") == 0)
        return read_constant(reader, xml_child(layer, "data"), edge);
    vector_push(&reader->graph->inputs, outputs->items[0]);
    return true;
}

static bool read_operation(Reader *reader, const xmlNode *layer, const Positions *outputs)
{
    const char *type = xml_property(layer, "type");
    const xmlNode *data = xml_child(layer, "data");
    Node *node = graph_add_node(reader->graph, xml_property(layer, "name"), type, type);
    for (const xmlAttr *item = data ? data->properties : NULL; item; item = item->next) {
        ir_add_attribute(node, &reader->graph->pool, (const char *)item->name,
                         xml_text(item->children));
    }
    vector_each (edge, outputs)
        if (!graph_add_output(reader->graph, *edge, reader->error))
            return false;
    if (!read_ports(reader, layer, "input", &node->inputs))
        return false;
    ir_translate(node, &reader->graph->pool);
    return true;
}

static bool read_layer(Reader *reader, const xmlNode *layer)
{
    const char *type = xml_property(layer, "type");
    Positions outputs = {0};
    bool ok = read_ports(reader, layer, "output", &outputs);
    if (strcmp(type, "Parameter") == 0 || strcmp(type, "Const") == 0)
        ok = ok && read_source(reader, layer, &outputs);
    else if (strcmp(type, "Result") == 0)
        ok = ok && read_ports(reader, layer, "input", &reader->graph->outputs);
    else
        ok = ok && read_operation(reader, layer, &outputs);
    vector_free(&outputs);
    return ok || error_prefix(reader->error, "line %ld: layer '%s'", xml_line(layer),
                              xml_property(layer, "name"));
}

static bool read_net(Reader *reader, const xmlDoc *document)
{
    const xmlNode *net = xml_root(document, "net");
    const char *version = xml_property(net, "version");
    if (!xml_child(net, "layers"))
        return error_set(reader->error, ERROR_INPUT, "it is not OpenVINO IR: no <net> of <layers>");
    if (strcmp(version, "10") != 0 && strcmp(version, "11") != 0) {
        return error_set(reader->error, ERROR_INPUT,
                         "it is IR version %s, not 10 or 11: convert the model again with ovc",
                         version);
    }
    reader->graph->format = xasprintf("OpenVINO IR, version %s", version);
    reader->graph->opset = EQUIVALENT_OPSET;
    reader->graph->shapes_binding = true;
    if (!file_exists(reader->weights_path))
        reader->graph->missing_weights = xstrdup(reader->weights_path);
    else if (!read_contents(reader->weights_path, &reader->weights, reader->error))
        return false;

    bool ok = connect_edges(reader, net);
    for (const xmlNode *layer = xml_child(xml_child(net, "layers"), "layer"); ok && layer;
         layer = xml_next_alike(layer))
        ok = read_layer(reader, layer);
    return ok;
}

bool ir_read_model(const char *path, const Text *content, Graph *graph, Error *error)
{
    xmlDoc *document = xml_parse(content, error);
    if (!document)
        return false;
    char *weights_path = xasprintf("%.*s.bin", (int)(strrchr(path, '.') - path), path);
    Reader reader = {graph, weights_path, .error = error};
    bool ok = read_net(&reader, document);
    xml_free(document);
    map_free(&reader.ports);
    text_free(&reader.weights);
    free(weights_path);
    return ok;
}
