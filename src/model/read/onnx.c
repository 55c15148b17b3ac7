// Reads an ONNX model into a graph.
#include "model/read/onnx.h"
#include "model/read/formats.h"

#include <inttypes.h>
#include <string.h>

// The newest whose operators' definitions the importer has been read against.
enum { NEWEST_OPSET = 29 };

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static bool is_standard_domain(const char *domain)
{
    return !*or_empty(domain) || strcmp(domain, "ai.onnx") == 0;
}

static int optional_edge(Graph *graph, const char *name)
{
    return *name ? graph_edge(graph, name) : NOWHERE;
}

static bool read_initializer(const Onnx__TensorProto *tensor, DataFiles *files, Graph *graph,
                             Error *error)
{
    int position = graph_edge(graph, or_empty(tensor->name));
    Edge *edge = &graph->edges.items[position];
    if (!graph_add_constant(graph, position, error))
        return false;
    edge->shaped = true;
    edge->element = onnx_element(tensor->data_type);
    return onnx_decode_tensor(tensor, files, &edge->array, error) ||
           error_prefix(error, "tensor '%s'", edge->name);
}

// Sizes of one name are equal, but some exporters have a word for any unknown size.
static int number_symbol(Graph *graph, const char *name)
{
    if (!*name || strcmp(name, "?") == 0 || strcmp(name, "None") == 0)
        return 0;
    size_t number = graph->symbols.count + 1;
    if (map_add(&graph->symbols, name, &number))
        strings_add(&graph->symbol_names, name);
    return (int)number;
}

// Notes what the file says of a tensor's type and shape, and returns its edge.
static int read_value_info(const Onnx__ValueInfoProto *info, Graph *graph)
{
    int position = graph_edge(graph, or_empty(info->name));
    Edge *edge = &graph->edges.items[position];
    if (edge->shaped || !info->type ||
        info->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
        return position;
    const Onnx__TensorShapeProto *shape = info->type->tensor_type->shape;
    edge->element = onnx_element(info->type->tensor_type->elem_type);
    edge->array.integer = element_is_integer(edge->element);
    edge->shaped = shape && shape->n_dim <= MAX_RANK;
    for (size_t i = 0; edge->shaped && i < shape->n_dim; i++) {
        const Onnx__TensorShapeProto__Dimension *size = shape->dim[i];
        bool fixed = size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE &&
                     size->dim_value >= 0;
        shape_append(&edge->array.shape, fixed ? size->dim_value : SIZE_DYNAMIC);
        if (size->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM)
            edge->symbols[i] = number_symbol(graph, or_empty(size->dim_param));
    }
    return position;
}

static Array list_of(Pool *pool, const void *numbers, size_t count, bool integer)
{
    Array list = array_list(pool, count, integer);
    if (count)
        memcpy(list.data, numbers, array_bytes(&list));
    return list;
}

// The earliest files don't state an attribute's type, so this goes by the field that is set.
static bool read_attribute(const Onnx__AttributeProto *attribute, DataFiles *files, Node *node,
                           Error *error)
{
    Pool *pool = files->pool;
    const char *name = or_empty(attribute->name);
    Array numbers = {0};
    if (attribute->has_s) {
        node_add_text(node, name, or_empty((const char *)attribute->s.data), attribute->s.len);
        return true;
    }
    if (attribute->t) {
        if (!onnx_decode_tensor(attribute->t, files, &numbers, error))
            return error_prefix(error, "node '%s', attribute '%s'", node->name, name);
    } else if (attribute->has_f ||
               attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT) {
        numbers = list_of(pool, &attribute->f, 1, false);
        numbers.shape.rank = 0;
    } else if (attribute->has_i || attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INT) {
        numbers = list_of(pool, &attribute->i, 1, true);
        numbers.shape.rank = 0;
    } else if (attribute->n_floats ||
               attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOATS) {
        numbers = list_of(pool, attribute->floats, attribute->n_floats, false);
    } else if (attribute->n_ints ||
               attribute->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS) {
        numbers = list_of(pool, attribute->ints, attribute->n_ints, true);
    }
    // A cast's target is an Element, in any format.
    bool names_type = strcmp(name, "to") == 0 || strcmp(name, "output_dtype") == 0;
    if (names_type && numbers.data && array_count(&numbers) == 1)
        numbers = list_of(pool, &(int64_t){onnx_element(array_integer(&numbers, 0))}, 1, true);
    node_add_numbers(node, name, &numbers);
    vector_last(&node->attributes)->element =
        attribute->t ? onnx_element(attribute->t->data_type) : ELEMENT_OTHER;
    return true;
}

static bool read_node(const Onnx__NodeProto *proto, DataFiles *files, Graph *graph, Error *error)
{
    const char *name = or_empty(proto->name);
    if (!*name && proto->n_output)
        name = proto->output[0];
    SCOPED char *operation = is_standard_domain(proto->domain)
                                 ? xstrdup(or_empty(proto->op_type))
                                 : xasprintf("%s.%s", proto->domain, or_empty(proto->op_type));
    Node *node = graph_add_node(graph, name, operation, operation);
    for (size_t i = 0; i < proto->n_input; i++)
        vector_push(&node->inputs, optional_edge(graph, proto->input[i]));
    for (size_t i = 0; i < proto->n_output; i++)
        if (!graph_add_output(graph, optional_edge(graph, proto->output[i]), error))
            return false;
    for (size_t i = 0; i < proto->n_attribute; i++)
        if (!read_attribute(proto->attribute[i], files, node, error))
            return false;
    // A zero point's type is that of what is quantised with it.
    const Onnx__TensorProto *value = proto->n_attribute ? proto->attribute[0]->t : NULL;
    if (value && node->outputs.count && node->outputs.items[0] != NOWHERE)
        graph->edges.items[node->outputs.items[0]].element = onnx_element(value->data_type);
    onnx_spell_out_last_node(graph);
    return true;
}

static bool read_graph(const Onnx__GraphProto *proto, DataFiles *files, Graph *graph, Error *error)
{
    if (proto->n_sparse_initializer)
        return error_set(error, ERROR_INPUT, "it has sparse weights: save them as dense tensors");
    for (size_t i = 0; i < proto->n_initializer; i++)
        if (!read_initializer(proto->initializer[i], files, graph, error))
            return false;
    // Older files list their initializers among their inputs.
    for (size_t i = 0; i < proto->n_input; i++) {
        int edge = read_value_info(proto->input[i], graph);
        if (!graph->edges.items[edge].constant && !graph_add_input(graph, edge, error))
            return false;
    }
    for (size_t i = 0; i < proto->n_output; i++)
        vector_push(&graph->outputs, read_value_info(proto->output[i], graph));
    for (size_t i = 0; i < proto->n_value_info; i++)
        read_value_info(proto->value_info[i], graph);
    for (size_t i = 0; i < proto->n_node; i++)
        if (!read_node(proto->node[i], files, graph, error))
            return false;
    return true;
}

static bool read_version(const Onnx__ModelProto *model, Graph *graph, Error *error)
{
    // The list follows the graph in the file. It has been required since version 3.
    if (!model->n_opset_import && model->ir_version >= 3)
        return error_set(error, ERROR_INPUT, "it names no opset, so it may be truncated");
    graph->opset = 1;
    for (size_t i = 0; i < model->n_opset_import; i++)
        if (is_standard_domain(model->opset_import[i]->domain))
            graph->opset = model->opset_import[i]->version;
    graph->format = xasprintf("ONNX, opset %" PRId64, graph->opset);
    if (graph->opset > NEWEST_OPSET) {
        strings_printf(&graph->notes,
                       "opset %" PRId64 " is newer than this tunescope, which reads it as %d: "
                       "check a run with --expect",
                       graph->opset, NEWEST_OPSET);
    }
    return true;
}

bool onnx_read_model(const char *path, const Text *content, Graph *graph, Error *error)
{
    if (nesting_is_too_deep(&onnx__model_proto__descriptor, content->data, content->length))
        return error_set(error, ERROR_INPUT, "its graphs or types are nested deeper than %d levels",
                         MAX_NESTING);
    Onnx__ModelProto *model =
        onnx__model_proto__unpack(NULL, content->length, (const uint8_t *)content->data);
    bool ok = model && model->graph;
    if (!ok) {
        // Every writer starts with field 1, the IR version.
        error_set(error, ERROR_INPUT, "%s",
                  content->data[0] == 0x08 ? "it is truncated or damaged: not a whole ONNX model"
                                           : "it is not an ONNX model");
    }
    SCOPED_WITH(data_files_free) DataFiles files = {path, &graph->pool};
    ok = ok && read_version(model, graph, error) && read_graph(model->graph, &files, graph, error);
    if (model)
        onnx__model_proto__free_unpacked(model, NULL);
    return ok;
}
