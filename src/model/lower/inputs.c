// The graph's inputs: which carry data and which parameters, and what shape each has.
#include "model/lower/demand.h"
#include "model/lower/emit.h"

#include <string.h>

static bool no_such_input(const Network *network, const char *name, Error *error)
{
    char *names = ports_join_names(network->inputs.items, network->inputs.count);
    error_set(error, ERROR_USAGE, "--shape names '%s', but the model's inputs are: %s", name,
              names);
    free(names);
    return false;
}

static bool apply_shape(Network *network, const char *setting, Error *error)
{
    const char *equals = strrchr(setting, '=');
    char *name = xstrndup(setting, equals ? (size_t)(equals - setting) : 0);
    size_t position = 0;
    while (equals && position < network->inputs.count &&
           strcmp(network->inputs.items[position].name, name) != 0)
        position++;
    bool ok = position < network->inputs.count || no_such_input(network, name, error);
    free(name);
    Shape shape;
    if (!ok || !shape_parse(equals ? equals + 1 : setting, &shape, error))
        return false;
    Port *port = &network->inputs.items[position];
    if (port->shaped && shape.rank != port->array.shape.rank) {
        return error_set(error, ERROR_USAGE, "--shape gives %s, but the input '%s' is %s",
                         shape_text(&shape).text, port->name, shape_text(&port->array.shape).text);
    }
    port->array.shape = shape;
    port->shaped = true;
    return true;
}

// The first data input sets the batch. Others follow it where theirs is dynamic or the same.
static void apply_batch(Network *network, int64_t batch)
{
    Shape first = {0};
    vector_each (port, &network->inputs) {
        Shape *shape = &port->array.shape;
        if (port->parameter || !port->shaped || !shape->rank)
            continue;
        if (!first.rank)
            first = *shape;
        if (batch && (shape->size[0] == SIZE_DYNAMIC ||
                      (shape->rank == first.rank && shape->size[0] == first.size[0]))) {
            shape->size[0] = batch;
        } else if (shape->size[0] == SIZE_DYNAMIC) {
            shape->size[0] = 1;
            strings_printf(&network->notes, "the batch of '%s' is dynamic, so it is 1: see --batch",
                           port->name);
        }
    }
}

// Notes how the input differs from the file's, since the shapes there may no longer hold.
static void compare_with_file(Lowering *lowering, const Shape *shape, const Edge *edge)
{
    const Shape *declared = &edge->array.shape;
    if (!lowering->batch && shape->rank && declared->rank) {
        lowering->batch = shape->size[0];
        lowering->file_batch = declared->size[0];
    }
    for (int axis = 1; axis < declared->rank && axis < shape->rank; axis++)
        if (declared->size[axis] != SIZE_DYNAMIC && declared->size[axis] != shape->size[axis])
            lowering->resized = true;
}

static bool needs_shape(const Port *port)
{
    return !port->shaped || shape_is_dynamic(&port->array.shape);
}

// Names the later inputs that need one too, so that one more try is enough.
static bool ask_for_shape(const Network *network, const Port *port, Error *error)
{
    Text others = {0};
    for (const Port *other = port + 1; other <= vector_last(&network->inputs); other++)
        if (needs_shape(other))
            text_printf(&others, "%s'%s'", others.length ? ", " : ", and likewise ", other->name);
    error_set(error, ERROR_USAGE,
              "the input '%s' is %s: fix its sizes with --shape %s=SIZExSIZE...%s", port->name,
              port->shaped ? shape_text(&port->array.shape).text : "of no known shape", port->name,
              text_view(&others));
    text_free(&others);
    return false;
}

static bool add_operand(Lowering *lowering, size_t position)
{
    Port *port = &lowering->network->inputs.items[position];
    int edge = lowering->graph->inputs.items[position];
    const Shape *shape = &port->array.shape;
    if (needs_shape(port))
        return ask_for_shape(lowering->network, port, lowering->error);
    if (!shape_check(shape, lowering->error))
        return error_prefix(lowering->error, "the input '%s'", port->name);
    if (port->parameter || !shape_count(shape)) {
        port->parameter = true;
        lowering->operands[edge] = (Operand){OPERAND_CONSTANT, port->array};
        return true;
    }
    compare_with_file(lowering, shape, &lowering->graph->edges.items[edge]);
    lowering->operands[edge] = emit_source(lowering, FLOW_INPUT, &port->array);
    port->flow = lowering->operands[edge].flow;
    return true;
}

// A name stays unknown if no input has it, or if they disagree.
static int64_t *find_symbol_sizes(const Network *network)
{
    const Graph *graph = network->graph;
    int64_t *sizes = xcalloc(graph->symbols.count + 1, sizeof *sizes);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const int *symbols = graph->edges.items[graph->inputs.items[i]].symbols;
        const Shape *shape = &network->inputs.items[i].array.shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            int64_t *size = &sizes[symbols[axis]];
            *size = !*size || *size == shape->size[axis] ? shape->size[axis] : SIZE_DYNAMIC;
        }
    }
    for (size_t i = 0; i <= graph->symbols.count; i++)
        sizes[i] = i && sizes[i] ? sizes[i] : SIZE_DYNAMIC;
    return sizes;
}

bool lowering_add_inputs(Lowering *lowering, const NetworkSettings *settings, const Array *given)
{
    const Graph *graph = lowering->graph;
    Network *network = lowering->network;
    bool *data = demand_find_data(graph);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const Edge *edge = &graph->edges.items[graph->inputs.items[i]];
        vector_push(&network->inputs, (Port){edge->name, edge->array, NOWHERE, edge->shaped,
                                             !data[graph->inputs.items[i]]});
        if (i == 0)
            network->type = edge->element == ELEMENT_F16 ? TYPE_F16 : TYPE_F32;
    }
    if (settings->converted)
        network->type = settings->type;
    bool ok = true;
    vector_each (setting, &settings->shapes)
        ok = ok && apply_shape(network, *setting, lowering->error);
    apply_batch(network, settings->batch);
    for (size_t i = 0; ok && i < graph->inputs.count; i++) {
        if (given && given[i].data)
            network->inputs.items[i].array = given[i];
        ok = add_operand(lowering, i);
    }
    lowering->symbol_sizes = find_symbol_sizes(network);
    free(data);
    return ok;
}
