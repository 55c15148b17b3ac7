// Reads OpenVINO's IR into a graph: layers and edges from the .xml, constants from the .bin.
#include "base/file.h"
#include "base/number.h"
#include "model/read/data_files.h"
#include "model/read/formats.h"
#include "model/read/ir_translate.h"
#include "model/read/xml.h"

#include <stdio.h>
#include <string.h>

// The ONNX opset whose operators mean what OpenVINO's do.
enum { EQUIVALENT_OPSET = 20 };
// Of the part of a layer's name that each of its ports repeats.
enum { LONGEST_STEM = 255 };

typedef struct {
    Graph *graph;
    char *weights_path;
    DataFiles files;
    Map ports; // from "LAYER:PORT", of an input or an output, to its edge
    Error *error;
} IrReader;

static bool is_type(const xmlNode *layer, const char *type)
{
    return strcmp(xml_property(layer, "type"), type) == 0;
}

// Anything but a plain number, such as -1, ? or 1..8, is a dynamic size.
static int64_t parse_size(const char *text)
{
    char *end;
    int64_t size = strtoll(text, &end, 10);
    return end == text || end[strspn(end, " \t\r\n")] || size < 0 ? SIZE_DYNAMIC : size;
}

// OpenVINO's ids are small numbers, so a key can have room for any two.
typedef struct {
    char text[48];
} PortKey;

static PortKey key_of(const char *layer, const char *port)
{
    PortKey key;
    snprintf(key.text, sizeof key.text, "%.20s:%.20s", layer, port);
    return key;
}

static bool port_edge(const IrReader *reader, PortKey key, int *edge)
{
    size_t position = 0;
    bool found = map_get(&reader->ports, key.text, &position);
    *edge = (int)position;
    return found;
}

static bool connect_port(IrReader *reader, const xmlNode *where, PortKey key, int edge)
{
    if (map_get(&reader->ports, key.text, NULL)) {
        return error_set(reader->error, ERROR_INPUT,
                         "line %ld: the layer and port %s are given a value twice", xml_line(where),
                         key.text);
    }
    map_set(&reader->ports, key.text, (size_t)edge);
    return true;
}

// A port's names are separated by commas, and a comma in one has a backslash before it.
// Returns the names after the first, or NULL.
static const char *append_first_name(const char *names, Text *name)
{
    for (; *names && *names != ','; names++) {
        names += text_starts_with(names, "\\,");
        text_append_bytes(name, names, 1);
    }
    return *names ? names + 1 : NULL;
}

static bool has_name(const char *names, const char *wanted)
{
    bool found = false;
    while (names && !found) {
        SCOPED Text name = {0};
        names = append_first_name(names, &name);
        found = strcmp(text_view(&name), wanted) == 0;
    }
    return found;
}

// An edge takes its port's first name, or else its layer's. An input keeps its layer's, which is
// what its author called it, when the port also has those of tensors that were optimised away.
static int name_edge(Graph *graph, const xmlNode *layer, const xmlNode *port, PortKey key)
{
    SCOPED Text name = {0};
    const char *names = xml_property(port, "names");
    if (!is_type(layer, "Parameter") || !has_name(names, xml_property(layer, "name")))
        append_first_name(names, &name);
    if (!name.length) {
        const char *stem = xml_property(layer, "name");
        text_append_bytes(&name, stem, text_whole_characters(stem, LONGEST_STEM));
    }
    *strchr(key.text, ':') = '.';
    while (map_get(&graph->edges_by_name, text_view(&name), NULL))
        text_printf(&name, ":%s", key.text);
    return graph_edge(graph, text_view(&name));
}

static bool add_port_edge(IrReader *reader, const xmlNode *layer, const xmlNode *port)
{
    PortKey key = key_of(xml_property(layer, "id"), xml_property(port, "id"));
    int position = name_edge(reader->graph, layer, port, key);
    Edge *edge = &reader->graph->edges.items[position];
    const char *precision = xml_property(port, "precision");
    edge->array.integer = *precision && (strchr("IU", *precision) || !strcmp(precision, "BOOL"));
    // A port without sizes is a scalar, or of any rank. Only a source says which.
    edge->shaped = xml_child(port, "dim");
    xml_each (size, port, "dim") {
        edge->shaped = edge->array.shape.rank < MAX_RANK;
        if (edge->shaped)
            shape_append(&edge->array.shape, parse_size(xml_text(size->children)));
    }
    return connect_port(reader, port, key, position);
}

static bool connect_edges(IrReader *reader, const xmlNode *net)
{
    xml_each (layer, xml_child(net, "layers"), "layer")
        xml_each (port, xml_child(layer, "output"), "port")
            if (!add_port_edge(reader, layer, port))
                return false;
    xml_each (link, xml_child(net, "edges"), "edge") {
        const char *layer = xml_property(link, "from-layer"),
                   *port = xml_property(link, "from-port");
        int edge;
        if (!port_edge(reader, key_of(layer, port), &edge)) {
            return error_set(reader->error, ERROR_INPUT,
                             "line %ld: an edge comes from port %s of layer %s, which isn't there",
                             xml_line(link), port, layer);
        }
        PortKey target = key_of(xml_property(link, "to-layer"), xml_property(link, "to-port"));
        if (!connect_port(reader, link, target, edge))
            return false;
    }
    return true;
}

static bool read_ports(IrReader *reader, const xmlNode *layer, const char *side, Positions *edges)
{
    xml_each (port, xml_child(layer, side), "port") {
        int edge;
        if (!port_edge(reader, key_of(xml_property(layer, "id"), xml_property(port, "id")),
                       &edge)) {
            return error_set(reader->error, ERROR_INPUT, "no edge leads to its port %s",
                             xml_property(port, "id"));
        }
        vector_push(edges, edge);
    }
    return true;
}

static bool read_place(const xmlNode *data, const char *name, int64_t *value, Error *error)
{
    return number_parse_integer(xml_property(data, name), 0, INT64_MAX / 2, value, error) ||
           error_prefix(error, "its %s", name);
}

static bool read_constant(IrReader *reader, const xmlNode *data, Edge *edge)
{
    DataPart part = {reader->weights_path, .element = edge->element};
    if (!edge->shaped)
        return error_set(reader->error, ERROR_INPUT, "it has more than %d axes", MAX_RANK);
    if (!shape_check(&edge->array.shape, reader->error) ||
        !read_place(data, "offset", &part.offset, reader->error) ||
        !read_place(data, "size", &part.length, reader->error))
        return false;
    // An empty constant may be stored with one element.
    if (!array_count(&edge->array))
        part.length = 0;
    return reader->graph->missing_weights || edge->element == ELEMENT_OTHER ||
           data_files_decode(&reader->files, &part, &edge->array, reader->error);
}

// It outranks the port's sizes, as in OpenVINO. "..." is any rank.
static void read_source_shape(const char *text, Edge *edge)
{
    Shape *shape = &edge->array.shape;
    if (!*text) {
        edge->shaped = edge->shaped || !shape->rank;
        return;
    }
    SCOPED_STRINGS Strings sizes = strings_split(text, ",");
    edge->shaped = sizes.count <= MAX_RANK && strcmp(text, "...") != 0;
    *shape = (Shape){0};
    for (size_t i = 0; edge->shaped && i < sizes.count; i++)
        shape_append(shape, parse_size(sizes.items[i]));
}

// A Parameter or a Const.
static bool read_source(IrReader *reader, const xmlNode *layer, const Positions *outputs)
{
    if (outputs->count != 1)
        return error_set(reader->error, ERROR_INPUT, "it must have one output");
    const xmlNode *data = xml_child(layer, "data");
    Edge *edge = &reader->graph->edges.items[outputs->items[0]];
    edge->element = ir_element(xml_property(data, "element_type"));
    edge->array.integer = element_is_integer(edge->element);
    read_source_shape(xml_property(data, "shape"), edge);
    if (is_type(layer, "Parameter"))
        return graph_add_input(reader->graph, outputs->items[0], reader->error);
    return graph_add_constant(reader->graph, outputs->items[0], reader->error) &&
           read_constant(reader, data, edge);
}

static bool read_operation(IrReader *reader, const xmlNode *layer, const Positions *outputs)
{
    const char *type = xml_property(layer, "type"), *version = xml_property(layer, "version");
    const xmlNode *data = xml_child(layer, "data");
    Node *node = graph_add_node(reader->graph, xml_property(layer, "name"), type, type);
    for (const xmlAttr *item = data ? data->properties : NULL; item; item = item->next) {
        const char *name = (const char *)item->name;
        if (!ir_attribute_is_leftover(type, version, name))
            ir_add_attribute(node, &reader->graph->pool, name, xml_text(item->children));
    }
    vector_each (edge, outputs)
        if (!graph_add_output(reader->graph, *edge, reader->error))
            return false;
    if (!read_ports(reader, layer, "input", &node->inputs))
        return false;
    ir_translate(node, version, &reader->graph->pool);
    return true;
}

static bool read_layer(IrReader *reader, const xmlNode *layer)
{
    SCOPED Positions outputs = {0};
    bool ok = read_ports(reader, layer, "output", &outputs);
    if (is_type(layer, "Parameter") || is_type(layer, "Const"))
        ok = ok && read_source(reader, layer, &outputs);
    else if (is_type(layer, "Result"))
        ok = ok && read_ports(reader, layer, "input", &reader->graph->outputs);
    else
        ok = ok && read_operation(reader, layer, &outputs);
    return ok || error_prefix(reader->error, "line %ld: layer '%s'", xml_line(layer),
                              xml_property(layer, "name"));
}

static bool read_net(IrReader *reader, const xmlDoc *document)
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
    reader->graph->dialect = DIALECT_OPENVINO;
    if (!file_exists(reader->weights_path)) {
        reader->graph->missing_weights = xstrdup(reader->weights_path);
        strings_printf(&reader->graph->notes, "%s is missing: the layers can be tuned, but not run",
                       reader->weights_path);
    }

    bool ok = connect_edges(reader, net);
    xml_each (layer, xml_child(net, "layers"), "layer")
        ok = ok && read_layer(reader, layer);
    return ok;
}

bool ir_read_model(const char *path, const Text *content, Graph *graph, Error *error)
{
    xmlDoc *document = xml_parse(content, error);
    if (!document)
        return false;
    SCOPED char *weights_path = xasprintf("%.*s.bin", (int)(strrchr(path, '.') - path), path);
    IrReader reader = {graph, weights_path, {path, &graph->pool}, .error = error};
    bool ok = read_net(&reader, document);
    xml_free(document);
    map_free(&reader.ports);
    data_files_free(&reader.files);
    return ok;
}
