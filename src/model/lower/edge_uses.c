#include "model/lower/passes.h"

#include "model/lower/operator.h"

#include <string.h>

bool *edge_uses_data(const Graph *graph, bool operands_too)
{
    bool *data = xcalloc(graph->edges.count, sizeof *data);
    vector_each (output, &graph->outputs)
        data[*output] = true;
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        if (!node_gives_any(node, data))
            continue;
        const Operator *row = operator_find(node->operation);
        vector_each (input, &node->inputs) {
            Role role = operator_role(row, (size_t)(input - node->inputs.items));
            if (*input != NOWHERE && role != ROLE_WEIGHTS && role != ROLE_SETTING &&
                (operands_too || role != ROLE_OPERAND))
                data[*input] = true;
        }
    }
    return data;
}

bool *edge_uses_on_host(const Graph *graph)
{
    bool *on_host = xcalloc(graph->edges.count, sizeof *on_host);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        const Operator *row = operator_find(node->operation);
        bool folds = node_gives_any(node, on_host);
        vector_each (input, &node->inputs) {
            Role role = operator_role(row, (size_t)(input - node->inputs.items));
            if (*input != NOWHERE && role != ROLE_MEASURED && (folds || role != ROLE_DATA))
                on_host[*input] = true;
        }
    }
    return on_host;
}

bool *edge_uses_indices(const Graph *graph)
{
    bool *indices = xcalloc(graph->edges.count, sizeof *indices);
    for (size_t i = 0; i < graph->edges.count; i++)
        indices[i] = graph->edges.items[i].read;
    vector_each (node, &graph->nodes) {
        const Operator *row = operator_find(node->operation);
        vector_each (input, &node->inputs) {
            size_t position = (size_t)(input - node->inputs.items);
            bool gathers = position == 1 && strcmp(node->operation, "Gather") == 0;
            if (*input != NOWHERE && !gathers && operator_role(row, position) != ROLE_MEASURED)
                indices[*input] = false;
        }
    }
    return indices;
}

// Whether its elements depend on the data that a run is given. Without operands, any input is data.
static bool *find_varying(const Graph *graph, const Operand *operands)
{
    bool *varying = xcalloc(graph->edges.count, sizeof *varying);
    vector_each (input, &graph->inputs)
        varying[*input] = !operands || operands[*input].kind == OPERAND_FLOW;
    vector_each (node, &graph->nodes) {
        bool varies = false;
        const Operator *row = operator_find(node->operation);
        vector_each (input, &node->inputs)
            varies = varies ||
                     (*input != NOWHERE && varying[*input] &&
                      operator_role(row, (size_t)(input - node->inputs.items)) != ROLE_MEASURED);
        vector_each (output, &node->outputs)
            if (*output != NOWHERE)
                varying[*output] = varies;
    }
    return varying;
}

bool *edge_uses_deciding(const Lowering *lowering)
{
    const Graph *graph = lowering->graph;
    bool *deciding = xcalloc(graph->edges.count, sizeof *deciding);
    SCOPED bool *varying = find_varying(graph, lowering->operands);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        const Operator *row = operator_find(node->operation);
        bool decides = row && node_gives_any(node, deciding);
        vector_each (input, &node->inputs) {
            Role role = operator_role(row, (size_t)(input - node->inputs.items));
            if (*input != NOWHERE && !varying[*input] &&
                (role == ROLE_SETTING || (decides && role != ROLE_MEASURED)))
                deciding[*input] = true;
        }
    }
    return deciding;
}

#define IS_AMONG(node, operators) (names_find(&(Names)NAMES("", operators), (node)->operation) >= 0)

static const char *const comparing[] = {"Equal", "Greater", "GreaterOrEqual", "IsFinite", "IsInf",
                                        "IsNaN", "Less",    "LessOrEqual",    "NotEqual"};

bool *edge_uses_exact(const Graph *graph)
{
    static const char *const rounding[] = {"Ceil", "Floor", "Mod", "Round", "Sign"};
    static const char *const passing[] = {"Abs",      "Add",     "Cast", "Clip",     "Div",
                                          "Identity", "Max",     "Min",  "Mul",      "Neg",
                                          "Reshape",  "Squeeze", "Sub",  "Unsqueeze"};
    bool *exact = xcalloc(graph->edges.count, sizeof *exact);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        int64_t to = node_integer(node, "to", ELEMENT_OTHER);
        bool decides = IS_AMONG(node, rounding) || IS_AMONG(node, comparing) ||
                       (to >= ELEMENT_I8 && to <= ELEMENT_BOOL && IS_AMONG(node, passing)) ||
                       (IS_AMONG(node, passing) && node_gives_any(node, exact));
        vector_each (input, &node->inputs)
            if (*input != NOWHERE && decides)
                exact[*input] = true;
    }
    return exact;
}

// As opposed to the outer product of positions and frequencies.
static bool has_matrix_of_weights(const Graph *graph, const Node *node)
{
    if (strcmp(node->operation, "MatMul") != 0 || node->inputs.count < 2 ||
        node->inputs.items[1] == NOWHERE)
        return false;
    const Edge *second = &graph->edges.items[node->inputs.items[1]];
    return second->constant && second->array.shape.rank == 2 && second->array.shape.size[0] > 1;
}

bool *edge_uses_angles(const Graph *graph)
{
    static const char *const periodic[] = {"Cos", "Sin"};
    static const char *const passing[] = {"Add",     "Cast",      "Concat",   "Div",
                                          "Expand",  "MatMul",    "Mul",      "Reshape",
                                          "Squeeze", "Transpose", "Unsqueeze"};
    bool *angles = xcalloc(graph->edges.count, sizeof *angles);
    for (size_t i = graph->nodes.count; i--;) {
        const Node *node = &graph->nodes.items[i];
        if (!IS_AMONG(node, periodic) && !node_gives_any(node, angles))
            continue;
        vector_each (input, &node->inputs) {
            int producer = *input == NOWHERE ? NOWHERE : graph->edges.items[*input].producer;
            const Node *before = producer == NOWHERE ? NULL : &graph->nodes.items[producer];
            if (before && IS_AMONG(before, passing) && !has_matrix_of_weights(graph, before))
                angles[*input] = true;
        }
    }
    return angles;
}

static Element element_given(const Node *node, size_t output, const Element *elements)
{
    static const char *const counting[] = {"ArgMax", "ArgMin", "Shape", "Size"};
    static const char *const following_last[] = {"CastLike", "OneHot", "Where"};
    int64_t to = node_integer(node, "to", -1);
    if (to >= 0 && to < ELEMENT_OTHER)
        return (Element)to;
    if (IS_AMONG(node, comparing))
        return ELEMENT_BOOL;
    const Attribute *value = node_attribute(node, "value");
    if (value && node->inputs.count <= 1 && text_starts_with(node->operation, "Constant"))
        return value->element;
    if (output || IS_AMONG(node, counting) || !node->inputs.count)
        return output && strcmp(node->operation, "TopK") != 0 && node->inputs.count &&
                       *node->inputs.items != NOWHERE
                   ? elements[*node->inputs.items]
                   : ELEMENT_I64;
    int input = IS_AMONG(node, following_last) ? *vector_last(&node->inputs) : *node->inputs.items;
    return input == NOWHERE ? ELEMENT_OTHER : elements[input];
}

Element *edge_elements(const Graph *graph)
{
    Element *elements = xcalloc(graph->edges.count, sizeof *elements);
    for (size_t i = 0; i < graph->edges.count; i++)
        elements[i] = graph->edges.items[i].element;
    vector_each (node, &graph->nodes)
        for (size_t i = 0; i < node->outputs.count; i++)
            if (node->outputs.items[i] != NOWHERE)
                elements[node->outputs.items[i]] = element_given(node, i, elements);
    return elements;
}

bool edge_uses_wider_than_f16(const Graph *graph)
{
    SCOPED bool *widened = xcalloc(graph->edges.count, sizeof *widened);
    SCOPED bool *varying = find_varying(graph, NULL);
    vector_each (node, &graph->nodes) {
        vector_each (input, &node->inputs)
            if (*input != NOWHERE && widened[*input])
                return true;
        int64_t to = strcmp(node->operation, "Cast") == 0 ? node_integer(node, "to", -1) : -1;
        bool widens = to == ELEMENT_F32 || to == ELEMENT_F64 || to == ELEMENT_BF16;
        vector_each (output, &node->outputs)
            if (*output != NOWHERE)
                widened[*output] = widens && varying[*output];
    }
    return false;
}
