#include "model/network.h"

#include "model/f32_nodes.h"
#include "model/fusion/quantized.h"
#include "model/lower/passes.h"
#include "model/settings.h"

#include <ctype.h>
#include <string.h>

enum { MOST_NAMED = 5, LONGEST_NAME = 255 };

void step_free(Step *step)
{
    free(step->name);
    vector_free(&step->nodes);
    strings_free(&step->unfused);
}

char *ports_join_names(const Port *ports, size_t count)
{
    Text names = {0};
    for (size_t i = 0; i < count; i++) {
        text_separate(&names, ", ");
        text_append(&names, ports[i].name);
    }
    return text_take(&names);
}

int *network_count_readers(Network *network)
{
    int *readers = xcalloc(network->flows.count + 1, sizeof *readers);
    for (size_t i = network->steps.count; i--;) {
        Step *step = &network->steps.items[i];
        if (step->output != NOWHERE && !readers[step->output] &&
            !network->flows.items[step->output].kept)
            step->output = NOWHERE;
        for (int input = 0; step->output != NOWHERE && input < step->layer.input_count; input++)
            readers[step->inputs[input]]++;
    }
    return readers;
}

// Such as a Pad that the convolution after it has absorbed, or a step that fusion has emptied.
static void drop_unread_steps(Network *network)
{
    free(network_count_readers(network));
    size_t kept = 0;
    vector_each (step, &network->steps) {
        if (step->output == NOWHERE)
            step_free(step);
        else
            network->steps.items[kept++] = *step;
    }
    network->steps.count = kept;
}

// The node's name, as far as a layer may have it.
static char *name_after(const Node *node)
{
    SCOPED char *name = xstrndup(node->name, text_whole_characters(node->name, LONGEST_NAME));
    bool legible = text_is_utf8(name);
    for (char *at = name; *at; at++)
        if (iscntrl((unsigned char)*at) || strchr(" :#=", *at) || (!legible && !isascii(*at)))
            *at = '_';
    bool is_valid = layer_name_check(name, IGNORE_ERROR) && *name != '-';
    return xasprintf("%s%s", is_valid ? "" : "node_", name);
}

// Where layers are kept in f32, the conversions around them leave them their names.
static void name_steps(Network *network, bool mixed)
{
    SCOPED_WITH(map_free) Map uses = {0};
    vector_each (step, &network->steps) {
        if (step->view)
            continue;
        SCOPED char *name = step->nodes.count
                                ? name_after(&network->graph->nodes.items[step->nodes.items[0]])
                                : xstrdup("copy");
        if (mixed && step_converts_floats(step)) {
            SCOPED char *stem = name;
            name = xasprintf("%s.to_%s", stem, type_names.names[step->layer.output.type]);
        }
        size_t count = 0;
        map_get(&uses, name, &count);
        do {
            free(step->name);
            step->name = ++count == 1 ? xstrdup(name) : xasprintf("%s.%zu", name, count);
        } while (network_find_step(network, step->name));
        map_set(&network->steps_by_name, step->name, (size_t)(step - network->steps.items));
        map_set(&uses, name, count);
    }
}

static bool build(const Graph *graph, const NetworkSettings *settings, const Array *given,
                  const bool *f32_nodes, Network *network, Error *error)
{
    *network = (Network){.graph = graph, .notes = strings_copy(&graph->notes), .pool.dry = !given};
    if (!lower_graph(network, settings, given, f32_nodes, error))
        return false;
    drop_unread_steps(network);
    fusion_read_bytes(network);
    drop_unread_steps(network);
    if (!fusion_apply(network, error))
        return false;
    drop_unread_steps(network);
    if (!fusion_pack_quantized(network, error))
        return false;
    name_steps(network, f32_nodes);
    vector_each (step, &network->steps)
        network_settings_apply_math(settings, &step->layer);
    return network->steps_by_name.count <= MAX_LAYERS ||
           error_set(error, ERROR_INPUT, "it makes more than %d layers", MAX_LAYERS);
}

bool network_build(const Graph *graph, const NetworkSettings *settings, const Array *given,
                   Network *network, Error *error)
{
    if (!build(graph, settings, given, NULL, network, error))
        return false;
    if (!settings->f32_layers.count)
        return true;
    // Only fusion tells which nodes a layer has.
    SCOPED bool *f32_nodes = f32_nodes_find(network, &settings->f32_layers, error);
    if (!f32_nodes || network->type == TYPE_F32)
        return f32_nodes;
    network_free(network);
    return build(graph, settings, given, f32_nodes, network, error);
}

bool network_check_complete(const Network *network, Error *error)
{
    if (network->graph->missing_weights) {
        return error_set(error, ERROR_INPUT, "the model can't run without its weights, %s",
                         network->graph->missing_weights);
    }
    if (!network->unsupported.count)
        return true;
    SCOPED Text missing = {0};
    SCOPED_STRINGS Strings types = {0};
    vector_each (item, &network->unsupported) {
        const Node *node = &network->graph->nodes.items[item->node];
        if (strings_contain(&types, node->type) || types.count == MOST_NAMED)
            continue;
        strings_add(&types, node->type);
        text_separate(&missing, "; ");
        text_printf(&missing, "%s (node '%s'): %s", node->type, node->name, item->reason);
    }
    if (types.count < network->unsupported.count)
        text_printf(&missing, "; `model` lists all %zu", network->unsupported.count);
    return error_set(error, ERROR_INPUT, "the model can't run, for unsupported nodes: %s",
                     missing.data);
}

void network_list_layers(const Network *network, LayerList *layers)
{
    vector_each (step, &network->steps)
        if (!step->view)
            layer_list_add(layers, step->name, &step->layer);
}

const Step *network_find_step(const Network *network, const char *name)
{
    size_t position;
    return map_get(&network->steps_by_name, name, &position) ? &network->steps.items[position]
                                                             : NULL;
}

const Step *network_find_node(const Network *network, const char *name)
{
    const Step *found = NULL;
    vector_each (step, &network->steps)
        vector_each (node, &step->nodes)
            if (!step->view && (!found || step_converts_floats(found)) &&
                strcmp(network->graph->nodes.items[*node].name, name) == 0)
                found = step;
    return found;
}

bool step_converts_floats(const Step *step)
{
    DataType from = step->layer.inputs[0].type, to = step->layer.output.type;
    return step->layer.kind == KIND_REORDER && from != to && !type_is_integer(from) &&
           !type_is_integer(to);
}

void network_free(Network *network)
{
    vector_each (step, &network->steps)
        step_free(step);
    vector_each (item, &network->unsupported)
        free(item->reason);
    vector_free(&network->steps);
    vector_free(&network->unsupported);
    vector_free(&network->untimed);
    vector_free(&network->flows);
    vector_free(&network->inputs);
    vector_free(&network->outputs);
    strings_free(&network->notes);
    map_free(&network->steps_by_name);
    pool_free(&network->deciding);
    pool_free(&network->pool);
}
