#include "model/graph.h"

#include <string.h>

int graph_edge(Graph *graph, const char *name)
{
    size_t position = graph->edges.count;
    if (map_add(&graph->edges_by_name, name, &position))
        vector_push(&graph->edges, (Edge){.name = xstrdup(name), .producer = NOWHERE});
    return (int)position;
}

Node *graph_add_node(Graph *graph, const char *name, const char *operation, const char *type)
{
    vector_push(&graph->nodes, (Node){xstrdup(name), xstrdup(operation), xstrdup(type)});
    return vector_last(&graph->nodes);
}

static bool has_source(const Edge *edge)
{
    return edge->constant || edge->input || edge->producer != NOWHERE;
}

static bool check_vacant(const Edge *edge, Error *error)
{
    return !has_source(edge) ||
           error_set(error, ERROR_INPUT, "the tensor '%s' is given a value twice", edge->name);
}

bool graph_add_output(Graph *graph, int edge, Error *error)
{
    vector_push(&vector_last(&graph->nodes)->outputs, edge);
    if (edge == NOWHERE)
        return true;
    if (!check_vacant(&graph->edges.items[edge], error))
        return false;
    graph->edges.items[edge].producer = (int)graph->nodes.count - 1;
    return true;
}

bool graph_add_input(Graph *graph, int edge, Error *error)
{
    if (!check_vacant(&graph->edges.items[edge], error))
        return false;
    graph->edges.items[edge].input = true;
    vector_push(&graph->inputs, edge);
    return true;
}

bool graph_add_constant(Graph *graph, int edge, Error *error)
{
    if (!check_vacant(&graph->edges.items[edge], error))
        return false;
    graph->edges.items[edge].constant = true;
    return true;
}

void node_add_numbers(Node *node, const char *name, const Array *numbers)
{
    vector_push(&node->attributes, (Attribute){xstrdup(name), NULL, *numbers});
}

void node_add_text(Node *node, const char *name, const char *text, size_t length)
{
    vector_push(&node->attributes, (Attribute){xstrdup(name), xstrndup(text, length)});
}

void node_free(Node *node)
{
    vector_each (attribute, &node->attributes) {
        free(attribute->name);
        free(attribute->text);
    }
    vector_free(&node->attributes);
    vector_free(&node->inputs);
    vector_free(&node->outputs);
    free(node->name);
    free(node->operation);
    free(node->type);
}

typedef struct {
    enum { UNSEEN, ENTERED, PLACED } state;
    size_t ready; // the inputs that are known to be placed
} Visit;

// Finds the first node that this one reads from and that is yet to be placed, or NOWHERE.
static bool find_unplaced(const Graph *graph, int current, Visit *visits, int *next, Error *error)
{
    const Node *node = &graph->nodes.items[current];
    *next = NOWHERE;
    while (*next == NOWHERE && visits[current].ready < node->inputs.count) {
        int input = node->inputs.items[visits[current].ready++];
        if (input == NOWHERE)
            continue;
        const Edge *edge = &graph->edges.items[input];
        if (!has_source(edge)) {
            return error_set(error, ERROR_INPUT, "node '%s' reads '%s', which nothing produces",
                             node->name, edge->name);
        }
        if (edge->producer != NOWHERE && visits[edge->producer].state != PLACED)
            *next = edge->producer;
    }
    return *next == NOWHERE || visits[*next].state == UNSEEN ||
           error_set(error, ERROR_INPUT,
                     "the graph has a cycle: node '%s' depends on its own output",
                     graph->nodes.items[*next].name);
}

// Adds `start` to the order, after all that it reads from. A chain may be too long for recursion.
static bool place(const Graph *graph, int start, Visit *visits, Positions *order, Error *error)
{
    SCOPED Positions path = {0};
    vector_push(&path, start);
    while (path.count) {
        int current = *vector_last(&path), next;
        visits[current].state = ENTERED;
        if (!find_unplaced(graph, current, visits, &next, error))
            return false;
        if (next != NOWHERE) {
            vector_push(&path, next);
        } else {
            visits[current].state = PLACED;
            vector_push(order, current);
            path.count--;
        }
    }
    return true;
}

static void mark_read(Graph *graph, const Positions *edges, bool *needed)
{
    vector_each (position, edges) {
        if (*position == NOWHERE)
            continue;
        Edge *edge = &graph->edges.items[*position];
        edge->read = true;
        if (edge->producer != NOWHERE)
            needed[edge->producer] = true;
    }
}

static void keep_needed(Graph *graph, const Positions *order)
{
    SCOPED bool *needed = xcalloc(order->count + 1, sizeof *needed);
    mark_read(graph, &graph->outputs, needed);
    for (size_t i = order->count; i--;)
        if (needed[order->items[i]])
            mark_read(graph, &graph->nodes.items[order->items[i]].inputs, needed);

    SCOPED Node *unsorted = graph->nodes.items;
    memset(&graph->nodes, 0, sizeof graph->nodes);
    vector_each (position, order) {
        Node *node = &unsorted[*position];
        vector_each (edge, &node->outputs)
            if (*edge != NOWHERE)
                graph->edges.items[*edge].producer =
                    needed[*position] ? (int)graph->nodes.count : NOWHERE;
        if (needed[*position])
            vector_push(&graph->nodes, *node);
        else
            node_free(node);
    }
}

bool graph_sort(Graph *graph, Error *error)
{
    SCOPED Visit *visits = xcalloc(graph->nodes.count + 1, sizeof *visits);
    SCOPED Positions order = {0};
    bool ok = graph->outputs.count || error_set(error, ERROR_INPUT, "the graph has no outputs");
    for (size_t i = 0; ok && i < graph->nodes.count; i++)
        ok = visits[i].state == PLACED || place(graph, (int)i, visits, &order, error);
    vector_each (output, &graph->outputs) {
        ok = ok && (has_source(&graph->edges.items[*output]) ||
                    error_set(error, ERROR_INPUT, "nothing produces the output '%s'",
                              graph->edges.items[*output].name));
    }
    if (ok)
        keep_needed(graph, &order);
    return ok;
}

const char *graph_size_name(const Graph *graph, const Edge *edge, int axis)
{
    return edge->symbols[axis] ? graph->symbol_names.items[edge->symbols[axis] - 1] : NULL;
}

void graph_free(Graph *graph)
{
    vector_each (node, &graph->nodes)
        node_free(node);
    vector_each (edge, &graph->edges)
        free(edge->name);
    vector_free(&graph->nodes);
    vector_free(&graph->edges);
    vector_free(&graph->inputs);
    vector_free(&graph->outputs);
    map_free(&graph->edges_by_name);
    map_free(&graph->symbols);
    strings_free(&graph->symbol_names);
    pool_free(&graph->pool);
    strings_free(&graph->notes);
    free(graph->format);
    free(graph->missing_weights);
}

bool node_gives_any(const Node *node, const bool *flags)
{
    vector_each (output, &node->outputs)
        if (*output != NOWHERE && flags[*output])
            return true;
    return false;
}

const Attribute *node_attribute(const Node *node, const char *name)
{
    vector_each (attribute, &node->attributes)
        if (strcmp(attribute->name, name) == 0)
            return attribute;
    return NULL;
}

static const Array *numbers_of(const Node *node, const char *name)
{
    const Attribute *attribute = node_attribute(node, name);
    bool filled = attribute && attribute->numbers.data && array_count(&attribute->numbers);
    return filled ? &attribute->numbers : NULL;
}

int64_t node_integer(const Node *node, const char *name, int64_t fallback)
{
    const Array *numbers = numbers_of(node, name);
    return numbers ? array_integer(numbers, 0) : fallback;
}

double node_real(const Node *node, const char *name, double fallback)
{
    const Array *numbers = numbers_of(node, name);
    return numbers ? array_real(numbers, 0) : fallback;
}

bool node_says(const Node *node, const char *name, const char *text)
{
    const Attribute *attribute = node_attribute(node, name);
    return attribute && attribute->text && strcasecmp(attribute->text, text) == 0;
}
