// OpenVINO's layers as JSON.
#include "command/openvino/handlers.h"

#include "command/workspace.h"
#include "context/cache/caches.h"
#include "openvino/candidates.h"

static void describe_entry(const OvLayer *layer, cJSON *row)
{
    const OvEntry *entry = &layer->entry;
    json_add_string(row, "entry", openvino_entry_state_names.names[entry->state]);
    if (entry->state == OV_ENTRY_NONE) {
        cJSON_AddNullToObject(row, "found");
        return;
    }
    cJSON *found = cJSON_AddObjectToObject(row, "found");
    json_add_string(found, "units", entry->units);
    json_add_string(found, "version", entry->by_hash ? "version_1" : "version_2");
    json_add_string(found, "kind", entry->by_hash ? NULL : layer->kind);
    json_add_string(found, "key", entry->by_hash ? layer->hash : layer->key);
    json_add_string(found, "kernel", entry->kernel);
    json_add_integer(found, "index", entry->index);
}

void openvino_describe_layer(const OvCompiled *compiled, const OvLayer *layer, cJSON *row)
{
    json_add_integer(row, "row", layer - compiled->layers.items + 1);
    json_add_string(row, "name", layer->name);
    json_add_string(row, "type", layer->type);
    json_add_string(row, "kernel", layer->kernel);
    json_add_string(row, "configuration", layer->config);
    json_add_owned(row, "input_tensor", openvino_tensor_text(&layer->input));
    json_add_owned(row, "output_tensor", openvino_tensor_text(&layer->output));
    json_add_string(row, "key", layer->key);
    json_add_string(row, "hash", layer->hash);
    json_add_string(row, "no_lookup", openvino_cache_use_reason(layer->cache_use));
    json_add_integer(row, "fused_operations", openvino_count_fused(layer));
    describe_entry(layer, row);
    if (layer->time_us > 0) {
        json_add_real(row, "time_us", layer->time_us);
        json_add_real(row, "spread_us", layer->spread_us);
    }
}

bool openvino_list_layers(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                          Error *error)
{
    (void)invocation, (void)error;
    Context *context = workspace->context;
    const OvCompilation *compilation = context->openvino.latest;
    const OvRequest *request = &compilation->request;
    const OvCompiled *compiled = compilation->compiled;
    cJSON *data = outcome->data, *rows = cJSON_AddArrayToObject(data, "layers");
    vector_each (layer, &compiled->layers)
        openvino_describe_layer(compiled, layer, json_append_object(rows));
    json_add_string(data, "openvino", request->installation->version);
    json_add_string(data, "device", request->device->name);
    cJSON_AddBoolToObject(data, "simulated", compiled->simulated);
    json_add_owned(data, "cache",
                   context->mode == TUNING_DISABLED ? NULL
                                                    : open_caches_path(context, request->device));
    if (compiled->inference_us > 0)
        json_add_real(data, "inference_us", compiled->inference_us);
    if (!compiled->simulated && !request->device->intel.ip_version)
        outcome_note(outcome,
                     "%s isn't an Intel GPU, so the plugin has only its generic kernels; "
                     "--device profile:gen9, profile:xe-lp or profile:arc shows what one would run",
                     request->device->name);
    if (context->forced.count || context->denied.count)
        outcome_note(outcome, "the plugin doesn't follow the force and deny lists");
    if (compiled->stand_ins)
        outcome_note(outcome,
                     "the model has open sizes, so it was compiled dynamic and run at %s. With "
                     "--batch or --shape, OpenVINO chooses other layouts and kernels",
                     compiled->stand_ins);
    return true;
}
