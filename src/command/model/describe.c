#include "command/model/describe.h"

#include "command/model/coverage.h"

bool require_model(const Workspace *workspace, Error *error)
{
    return workspace->context->model ||
           error_set(error, ERROR_USAGE, "no model is open: use --open with an .onnx or .xml file");
}

void describe_shape(cJSON *object, const char *name, const Shape *shape)
{
    cJSON *sizes = cJSON_AddArrayToObject(object, name);
    for (int axis = 0; axis < shape->rank; axis++)
        cJSON_AddItemToArray(sizes, cJSON_CreateNumber((double)shape->size[axis]));
}

static cJSON *describe_port(const Port *port, cJSON *list)
{
    cJSON *row = json_append_object(list);
    json_add_string(row, "name", port->name);
    if (port->shaped)
        describe_shape(row, "shape", &port->array.shape);
    else
        cJSON_AddNullToObject(row, "shape");
    return row;
}

static void describe_obstacles(const Network *network, Outcome *outcome)
{
    cJSON *list = cJSON_AddArrayToObject(outcome->data, "unsupported");
    vector_each (item, &network->unsupported) {
        const Node *node = &network->graph->nodes.items[item->node];
        cJSON *row = json_append_object(list);
        json_add_string(row, "node", node->name);
        json_add_string(row, "type", node->type);
        json_add_string(row, "reason", item->reason);
    }
    json_add_integer(outcome->data, "unreached", (int64_t)network->unreached);
    vector_each (note, &network->notes)
        outcome_note(outcome, "%s", *note);
}

void describe_model(const Model *model, Outcome *outcome)
{
    const Network *network = &model->network;
    cJSON *data = outcome->data;
    json_add_string(data, "model", model->path);
    json_add_string(data, "format", model->graph.format);
    json_add_string(data, "type", type_names.names[network->type]);
    cJSON *inputs = cJSON_AddArrayToObject(data, "inputs");
    vector_each (port, &network->inputs)
        cJSON_AddBoolToObject(describe_port(port, inputs), "parameter", port->parameter);
    cJSON *outputs = cJSON_AddArrayToObject(data, "outputs");
    vector_each (port, &network->outputs)
        describe_port(port, outputs);
    int64_t layers = 0, weights = 0;
    double flops = 0;
    vector_each (step, &network->steps) {
        layers += !step->view;
        weights += layer_weights_count(&step->layer) + layer_bias_count(&step->layer);
        flops += layer_flops(&step->layer);
    }
    json_add_integer(data, "nodes", (int64_t)model->graph.nodes.count);
    json_add_integer(data, "layer_count", layers);
    json_add_integer(data, "weights", weights);
    json_add_real(data, "gflop", flops * 1e-9);
    describe_obstacles(network, outcome);
}

static void describe_step(const Step *step, const Graph *graph, cJSON *row)
{
    Strings names = {0}, types = {0};
    vector_each (position, &step->nodes) {
        strings_add(&names, graph->nodes.items[*position].name);
        strings_add(&types, graph->nodes.items[*position].type);
    }
    json_add_strings(row, "nodes", &names);
    json_add_strings(row, "operators", &types);
    json_add_strings(row, "unfused", &step->unfused);
    strings_free(&names);
    strings_free(&types);
}

void describe_model_layers(const Model *model, const Selector *selector, Outcome *outcome)
{
    cJSON *row;
    cJSON_ArrayForEach (row, json_get(outcome->data, "layers")) {
        const Step *step = network_find_step(&model->network, json_string(row, "name"));
        if (step)
            describe_step(step, &model->graph, row);
    }
    json_add_string(outcome->data, "model", model->path);
    describe_obstacles(&model->network, outcome);
    if (selector)
        coverage_add_to_layers(&model->network, selector, outcome);
}
