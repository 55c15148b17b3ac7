// A model as its file describes it, whatever the format. Operators and attributes have ONNX's
// names; the IR reader translates.
#pragma once

#include "base/map.h"
#include "model/array.h"

enum { NOWHERE = -1 }; // for a position: no such node, edge, step or flow

typedef VECTOR(int) Positions;

// A tensor with a name.
typedef struct {
    char *name;
    int producer;  // a node
    bool constant; // the file gives its elements, or should have
    bool input;    // a run gives them
    bool read;     // by a node, or as an output of the graph
    bool shaped;   // the file gives its shape, perhaps with dynamic sizes
    Element element;
    Array array;
    int symbols[MAX_RANK]; // for each dynamic size that has a name, its number; otherwise 0
} Edge;

typedef struct {
    char *name;
    char *text;    // NULL for numbers
    Array numbers; // a number, a list or a tensor; without data for anything else, such as a graph
    Element element; // of a tensor
} Attribute;

typedef struct {
    char *name;
    char *operation;
    char *type;                // the operator as the file spells it
    Positions inputs, outputs; // edges; NOWHERE for an optional one that is left out
    VECTOR(Attribute) attributes;
} Node;

// Whose definition counts, where the two formats' operators differ in a detail.
typedef enum { DIALECT_ONNX, DIALECT_OPENVINO } Dialect;

typedef struct {
    char *format; // "ONNX, opset 13"
    int64_t opset;
    Dialect dialect;
    VECTOR(Edge) edges;
    VECTOR(Node) nodes;
    Positions inputs, outputs; // edges
    char *missing_weights;     // the file that should hold the constants but isn't there, or NULL
    Strings notes;
    Map edges_by_name;
    Map symbols;          // from the name of a dynamic size to its number, from 1
    Strings symbol_names; // in that order
    Pool pool;
} Graph;

// For readers. The edge with that name, which is added if it is new.
int graph_edge(Graph *graph, const char *name);
// Valid until the next is added.
Node *graph_add_node(Graph *graph, const char *name, const char *operation, const char *type);
// Each of these gives the edge its value, unless something else already does: as the last node's
// next output, as the graph's next input, or from the file.
bool graph_add_output(Graph *graph, int edge, Error *error);
bool graph_add_input(Graph *graph, int edge, Error *error);
bool graph_add_constant(Graph *graph, int edge, Error *error);
void node_add_numbers(Node *node, const char *name, const Array *numbers);
void node_add_text(Node *node, const char *name, const char *text, size_t length);
// Puts each node after those that it reads from, and drops the nodes that no output needs. Refuses
// a cycle, and an edge that nothing gives a value.
bool graph_sort(Graph *graph, Error *error);
// The name of the edge's dynamic size along the axis, or NULL.
const char *graph_size_name(const Graph *graph, const Edge *edge, int axis);
void graph_free(Graph *graph);

void node_free(Node *node);
// Whether any of its outputs has its flag set. There is a flag for each edge.
bool node_gives_any(const Node *node, const bool *flags);
// NULL when the node has none of that name.
const Attribute *node_attribute(const Node *node, const char *name);
int64_t node_integer(const Node *node, const char *name, int64_t fallback);
double node_real(const Node *node, const char *name, double fallback);
// Whether the attribute has this text, in any case.
bool node_says(const Node *node, const char *name, const char *text);
