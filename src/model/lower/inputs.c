#include "model/lower/passes.h"

#include "base/number.h"
#include "model/lower/emit.h"

#include <inttypes.h>
#include <string.h>

static const Edge *edge_of(const Network *network, const Port *port)
{
    const Graph *graph = network->graph;
    return &graph->edges.items[graph->inputs.items[port - network->inputs.items]];
}

// The name that the file gives a dynamic size, or NULL.
static const char *dimension_name(const Network *network, const Port *port, int axis)
{
    return graph_size_name(network->graph, edge_of(network, port), axis);
}

static bool no_such_input(const Network *network, const char *name, Error *error)
{
    SCOPED char *names = ports_join_names(network->inputs.items, network->inputs.count);
    SCOPED_STRINGS Strings dimensions = {0};
    vector_each (port, &network->inputs) {
        for (int axis = 0; axis < port->array.shape.rank; axis++) {
            const char *dimension = dimension_name(network, port, axis);
            if (dimension && !strings_contain(&dimensions, dimension))
                strings_add(&dimensions, dimension);
        }
    }
    SCOPED char *others = strings_join(&dimensions, 0, ", ");
    return error_set(error, ERROR_USAGE, "--shape names '%s', but the model's inputs are: %s%s%s",
                     name, names, dimensions.count ? "; and their dimensions: " : "", others);
}

static bool apply_dimension(Network *network, const char *name, const char *value, Error *error)
{
    int64_t size = 0;
    bool is_size = number_parse_integer(value, 0, INT32_MAX, &size, error), found = false;
    vector_each (port, &network->inputs) {
        for (int axis = 0; axis < port->array.shape.rank; axis++) {
            const char *own = dimension_name(network, port, axis);
            if (own && strcmp(own, name) == 0) {
                port->array.shape.size[axis] = size;
                found = true;
            }
        }
    }
    return !found ? no_such_input(network, name, error)
                  : is_size || error_prefix(error, "'%s' is one dimension", name);
}

static bool apply_shape(Network *network, const char *setting, Error *error)
{
    const char *equals = strrchr(setting, '=');
    SCOPED char *name = xstrndup(setting, equals ? (size_t)(equals - setting) : 0);
    size_t position = 0;
    while (equals && position < network->inputs.count &&
           strcmp(network->inputs.items[position].name, name) != 0)
        position++;
    if (position == network->inputs.count)
        return apply_dimension(network, name, equals ? equals + 1 : setting, error);
    Shape shape;
    if (!shape_parse(equals ? equals + 1 : setting, &shape, error))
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

// A name stays unknown if no input has a size for it, or if they disagree.
static int64_t *find_symbol_sizes(const Network *network)
{
    size_t count = network->graph->symbols.count;
    int64_t *sizes = xcalloc(count + 1, sizeof *sizes);
    vector_each (port, &network->inputs) {
        const Shape *shape = &port->array.shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            int64_t *size = &sizes[edge_of(network, port)->symbols[axis]];
            if (shape->size[axis] != SIZE_DYNAMIC)
                *size = !*size || *size == shape->size[axis] ? shape->size[axis] : SIZE_DYNAMIC;
        }
    }
    for (size_t i = 0; i <= count; i++)
        sizes[i] = i && sizes[i] ? sizes[i] : SIZE_DYNAMIC;
    return sizes;
}

// A size that --shape gives one input holds for the sizes of the same name in the others.
static void share_named_sizes(Network *network, int first_axis)
{
    SCOPED int64_t *sizes = find_symbol_sizes(network);
    vector_each (port, &network->inputs) {
        Shape *shape = &port->array.shape;
        for (int axis = first_axis; axis < shape->rank; axis++)
            if (shape->size[axis] == SIZE_DYNAMIC)
                shape->size[axis] = sizes[edge_of(network, port)->symbols[axis]];
    }
}

// The first input with samples sets the batch. Others follow it where theirs is dynamic or the
// same.
static bool apply_batch(Network *network, int64_t batch, Error *error)
{
    Shape first = {0};
    bool noted = false;
    SCOPED bool *past = edge_uses_past(network->graph);
    vector_each (port, &network->inputs) {
        Shape *shape = &port->array.shape;
        if (!port->batched || !port->shaped || !shape->rank)
            continue;
        if (!first.rank)
            first = *shape;
        bool alike = shape->rank == first.rank ||
                     (shape->rank == AXIS_COUNT &&
                      past[edge_of(network, port) - network->graph->edges.items]);
        if (batch &&
            (shape->size[0] == SIZE_DYNAMIC || (alike && shape->size[0] == first.size[0]))) {
            shape->size[0] = batch;
        } else if (shape->size[0] == SIZE_DYNAMIC) {
            shape->size[0] = 1;
            if (!noted)
                strings_printf(&network->notes,
                               "the batch of '%s' is dynamic, so it is 1: see --batch", port->name);
            noted = true;
        }
    }
    return batch <= 1 || first.rank ||
           error_set(error, ERROR_USAGE,
                     "no input of the model has a batch that could be %" PRId64 ": see --shape",
                     batch);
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

// Names all that need one, so that one more try is enough.
static bool ask_for_shape(Network *network, const Port *port, Error *error)
{
    SCOPED Text others = {0};
    SCOPED_STRINGS Strings named = {0};
    bool all_named = true;
    for (const Port *other = port; other <= vector_last(&network->inputs); other++) {
        if (other != port && needs_shape(other))
            text_printf(&others, "%s'%s'", others.length ? ", " : ", and likewise ", other->name);
        all_named = all_named && other->shaped;
        for (int axis = 0; axis < other->array.shape.rank; axis++) {
            if (other->array.shape.size[axis] != SIZE_DYNAMIC)
                continue;
            const char *name = dimension_name(network, other, axis);
            all_named = all_named && name;
            const char *quote = name && strpbrk(name, " *()") ? "'" : "";
            SCOPED char *option = xasprintf("--shape %s%s=SIZE%s", quote, name ? name : "", quote);
            if (!strings_contain(&named, option))
                strings_add(&named, option);
        }
    }
    SCOPED char *by_name = strings_join(&named, 0, " ");
    network->unsized = true;
    return error_set(
        error, ERROR_USAGE,
        "the input '%s' is %s: fix its sizes with --shape %s=SIZExSIZE...%s%s%s; `run "
        "--input` takes them from its files",
        port->name, port->shaped ? shape_text(&port->array.shape).text : "of no known shape",
        port->name, text_view(&others), all_named ? ", or with " : "", all_named ? by_name : "");
}

static bool check_shape(Network *network, const Port *port, Error *error)
{
    if (needs_shape(port))
        return ask_for_shape(network, port, error);
    return shape_check(&port->array.shape, error) ||
           error_prefix(error, "the input '%s'", port->name);
}

static void add_ports(Network *network)
{
    const Graph *graph = network->graph;
    SCOPED bool *data = edge_uses_data(graph, false), *multiplied = edge_uses_data(graph, true);
    SCOPED bool *indices = edge_uses_indices(graph);
    vector_each (input, &graph->inputs) {
        const Edge *edge = &graph->edges.items[*input];
        // Such as an attention's keys, where a single matrix would be weights.
        data[*input] |= multiplied[*input] && (edge->array.shape.rank > 2 || edge->array.integer);
        bool batched = indices[*input] ? edge->array.shape.rank > 1 : data[*input];
        vector_push(&network->inputs,
                    (Port){edge->name, edge->array, NOWHERE, edge->shaped, !data[*input], batched});
        if (input == graph->inputs.items)
            network->type = edge->element == ELEMENT_F16 && !edge_uses_wider_than_f16(graph)
                                ? TYPE_F16
                                : TYPE_F32;
    }
}

bool inputs_resolve(Network *network, const NetworkSettings *settings, const Array *given,
                    Error *error)
{
    add_ports(network);
    if (settings->converted)
        network->type = settings->type;
    vector_each (setting, &settings->shapes)
        if (!apply_shape(network, *setting, error))
            return false;
    share_named_sizes(network, settings->batch ? 1 : 0);
    bool batched = apply_batch(network, settings->batch, error);
    for (size_t i = 0; i < network->inputs.count; i++) {
        Port *port = &network->inputs.items[i];
        if (given && given[i].data)
            port->array = given[i];
        if (!check_shape(network, port, error))
            return false;
    }
    return batched;
}

// The input's size in the file, where that fixes one.
static int64_t file_size(const Network *network, const Port *port, int axis)
{
    const Edge *edge = edge_of(network, port);
    bool fixed = edge->shaped && edge->array.shape.size[axis] != SIZE_DYNAMIC;
    return (fixed ? edge->array : port->array).shape.size[axis];
}

static bool has_samples(const Port *port, int64_t samples)
{
    return port->batched && port->array.shape.rank && port->array.shape.size[0] == samples;
}

// Where the file fixes another batch, notes both.
static void find_batches(Lowering *lowering, Lowering *base)
{
    const Network *network = lowering->network;
    vector_each (port, &network->inputs) {
        const Shape *shape = &port->array.shape;
        if (port->batched && shape->rank && file_size(network, port, 0) &&
            shape->size[0] != file_size(network, port, 0)) {
            lowering->samples = shape->size[0];
            base->samples = file_size(network, port, 0);
            return;
        }
    }
}

bool inputs_make_base(Lowering *lowering, Lowering *base)
{
    Network *network = lowering->network;
    base->samples = lowering->samples;
    if (!lowering->samples)
        find_batches(lowering, base);
    bool rebatches = base->samples != lowering->samples, differs = false;
    vector_each (port, &network->inputs) {
        Port old = *port;
        Shape *shape = &old.array.shape;
        if (rebatches) {
            bool dynamic = edge_of(network, port)->array.shape.size[0] == SIZE_DYNAMIC;
            old.batched = port->batched = has_samples(port, lowering->samples) &&
                                          (dynamic || file_size(network, port, 0) == base->samples);
            shape->size[0] = old.batched ? base->samples : shape->size[0];
        }
        for (int axis = 0; !rebatches && axis < shape->rank; axis++)
            shape->size[axis] = file_size(network, port, axis);
        if (!shape_equal(shape, &port->array.shape)) {
            old.array.data = NULL;
            differs = true;
        }
        vector_push(&base->network->inputs, old);
    }
    vector_each (port, &base->network->inputs)
        differs = differs && shape_check(&port->array.shape, IGNORE_ERROR);
    return differs;
}

static bool is_read_in_f32(const Lowering *lowering, int edge)
{
    for (size_t i = 0; lowering->f32_nodes && i < lowering->graph->nodes.count; i++)
        vector_each (input, &lowering->graph->nodes.items[i].inputs)
            if (*input == edge && lowering->f32_nodes[i])
                return true;
    return false;
}

void inputs_add_operands(Lowering *lowering)
{
    Network *network = lowering->network;
    for (size_t i = 0; i < network->inputs.count; i++) {
        Port *port = &network->inputs.items[i];
        int edge = lowering->graph->inputs.items[i];
        const Shape *shape = &port->array.shape;
        if (port->batched)
            compare_with_file(lowering, shape, edge_of(network, port));
        if (port->parameter || !shape_count(shape)) {
            port->parameter = true;
            lowering->operands[edge] = (Operand){OPERAND_CONSTANT, port->array};
            lowering->from_input[edge] = shape_count(shape) ? (int)i + 1 : 0;
            continue;
        }
        lowering->operands[edge] = emit_source(lowering, FLOW_INPUT, &port->array);
        port->flow = lowering->operands[edge].flow;
        if ((lowering->masking[edge] || is_read_in_f32(lowering, edge)) && !port->array.integer)
            network->flows.items[port->flow].tensor.type = TYPE_F32;
        if (lowering->samples > 1 && has_samples(port, lowering->samples))
            network->flows.items[port->flow].sample_stride = shape_span(shape, 1, shape->rank);
    }
    lowering->symbol_sizes = find_symbol_sizes(network);
}
