#include "model/run/inner_tensors.h"

#include "base/file.h"

#include <string.h>

// Both a name and a path may hold a '='.
static const Edge *edge_named(const Graph *graph, const char *argument)
{
    for (const char *equals = argument; (equals = strchr(equals, '=')); equals++) {
        SCOPED char *name = xstrndup(argument, (size_t)(equals - argument));
        size_t edge;
        if (map_get(&graph->edges_by_name, name, &edge))
            return &graph->edges.items[edge];
    }
    return NULL;
}

// Exporters' names look like paths, but their folders don't exist. The root always does.
static bool is_path(const char *argument, bool written)
{
    if (!strchr(argument, '=') || !written)
        return !strchr(argument, '=') || file_exists(argument) ||
               !file_exists(strchr(argument, '=') + 1);
    SCOPED char *folder = file_folder_of(argument);
    return strchr(argument + 1, '/') && file_exists(folder);
}

static bool no_such_tensor(const Graph *graph, const char *argument, Error *error)
{
    SCOPED char *name = xstrndup(argument, strcspn(argument, "="));
    SCOPED_STRINGS Strings known = {0}, outputs = {0};
    vector_each (edge, &graph->edges)
        if (edge->read)
            strings_add(&known, edge->name);
    Names names = names_from_strings("tensor", &known);
    const char *nearest = names_nearest(&names, name);
    vector_each (node, &graph->nodes)
        if (strcmp(node->name, name) == 0 && node->outputs.count &&
            node->outputs.items[0] != NOWHERE)
            nearest = graph->edges.items[node->outputs.items[0]].name;
    if (nearest)
        return error_set(error, ERROR_USAGE, "the model has no tensor '%s'; did you mean '%s'?",
                         name, nearest);
    vector_each (output, &graph->outputs)
        strings_add(&outputs, graph->edges.items[*output].name);
    SCOPED char *listed = strings_join(&outputs, 0, ", ");
    return error_set(error, ERROR_USAGE,
                     "the model has no tensor '%s'; its outputs are: %.999s. For a file with a '=' "
                     "in its name, write ./ before it",
                     name, listed);
}

bool inner_tensors_find(const Graph *graph, const Strings *files, bool written, Strings *names,
                        Error *error)
{
    vector_each (file, files) {
        const Edge *edge = edge_named(graph, *file);
        if (!edge && is_path(*file, written))
            continue;
        if (!edge)
            return no_such_tensor(graph, *file, error);
        if (!edge->read && !edge->constant && !edge->input)
            return error_set(error, ERROR_USAGE,
                             "the tensor '%s' isn't computed, since no output depends on it",
                             edge->name);
        bool known = strings_contain(names, edge->name);
        vector_each (output, &graph->outputs)
            known = known || edge == &graph->edges.items[*output];
        if (!known)
            strings_add(names, edge->name);
    }
    return true;
}
