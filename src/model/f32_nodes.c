#include "model/f32_nodes.h"

#include <fnmatch.h>
#include <string.h>

// A name may hold brackets of its own.
static bool matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

static bool mark_named(const Network *network, const char *pattern, bool *marked, Error *error)
{
    const Graph *graph = network->graph;
    SCOPED_STRINGS Strings names = {0};
    bool found = false;
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (matches(pattern, graph->nodes.items[i].name))
            found = marked[i] = true;
    vector_each (step, &network->steps) {
        if (step->view)
            continue;
        strings_add(&names, step->name);
        if (step->nodes.count && matches(pattern, step->name))
            found = marked[step->nodes.items[0]] = true;
    }
    if (found)
        return true;
    Names known = names_from_strings("layer", &names);
    const char *nearest = names_nearest(&known, pattern);
    return error_set(error, ERROR_USAGE, "--type names '%s', which is no layer or node%s%s%s",
                     pattern, nearest ? "; did you mean '" : "", nearest ? nearest : "",
                     nearest ? "'?" : "");
}

static bool reads_marked(const Graph *graph, size_t node, const bool *marked)
{
    vector_each (input, &graph->nodes.items[node].inputs) {
        int producer = *input == NOWHERE ? NOWHERE : graph->edges.items[*input].producer;
        if (producer != NOWHERE && marked[producer])
            return true;
    }
    return false;
}

// Adds the other nodes of the same layers, and those after them that only pass the elements on.
static void mark_whole_layers(const Network *network, bool *marked)
{
    const Graph *graph = network->graph;
    SCOPED bool *works = xcalloc(graph->nodes.count + 1, sizeof *works);
    vector_each (step, &network->steps) {
        bool any = false;
        vector_each (node, &step->nodes)
            any = any || marked[*node];
        vector_each (node, &step->nodes) {
            marked[*node] |= any;
            works[*node] = true;
        }
    }
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (!works[i] && !text_starts_with(graph->nodes.items[i].operation, "Shape"))
            marked[i] |= reads_marked(graph, i, marked);
}

bool *f32_nodes_find(const Network *network, const Strings *patterns, Error *error)
{
    const Graph *graph = network->graph;
    SCOPED bool *named = xcalloc(graph->nodes.count + 1, sizeof *named);
    vector_each (pattern, patterns)
        if (!mark_named(network, *pattern, named, error))
            return NULL;
    mark_whole_layers(network, named);
    // An output that overflows f16 would do so again on its way to an f16 reader.
    bool *marked = xcalloc(graph->nodes.count + 1, sizeof *marked);
    for (size_t i = 0; i < graph->nodes.count; i++)
        marked[i] = named[i] || (reads_marked(graph, i, named) &&
                                 !text_starts_with(graph->nodes.items[i].operation, "Shape"));
    mark_whole_layers(network, marked);
    return marked;
}
