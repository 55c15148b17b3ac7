// The options that pick a kernel, and the JSON of a pick.
#include "command/run/commands.h"

#include "context/model/model_plan.h"
#include "layer/spec.h"

bool pick_read_request(const Invocation *invocation, PickRequest *request, Error *error)
{
    *request = (PickRequest){xstrdup(invocation_value(invocation, "kernel")),
                             xstrdup(invocation_value(invocation, "config")),
                             invocation_has(invocation, "index")};
    return invocation_integer(invocation, "index", DEFAULT_INDEX, INT64_MAX, &request->index,
                              error);
}

static void add_refusal(const Refusal *refusal, cJSON *reasons)
{
    SCOPED_JSON cJSON *list = reasons_to_json(&refusal->reasons);
    while (list->child) {
        cJSON *reason = cJSON_DetachItemViaPointer(list, list->child);
        json_add_string(reason, "kernel", refusal->kernel->name);
        cJSON_AddItemToArray(reasons, reason);
    }
}

void pick_describe(const Pick *pick, const Layer *layer, cJSON *object)
{
    const Choice *choice = &pick->choice;
    json_add_owned(object, "layer", spec_format(choice->kernel ? &choice->layer : layer));
    json_add_string(object, "kernel", choice->kernel ? choice->kernel->name : NULL);
    if (!choice->kernel) {
        cJSON_AddNullToObject(object, "index");
        json_add_string(object, "reason", pick->why_not);
        cJSON *reasons = cJSON_AddArrayToObject(object, "reasons");
        vector_each (refusal, &pick->refusals)
            add_refusal(refusal, reasons);
        return;
    }
    json_add_integer(object, "index", choice->index);
    cJSON_AddItemToObject(object, "config", config_to_json(choice->kernel, &choice->config));
    json_add_string(object, "source", source_names.names[choice->source]);
}

bool pick_for_command(Context *context, const char *layer_name, const Layer *layer,
                      const PickRequest *request, Choice *choice, Outcome *outcome, Error *error)
{
    Selector selector;
    Pick pick;
    if (!context_layer_selector(context, layer_name, &selector, error) ||
        !pick_kernel(&selector, layer, request, &pick, error))
        return false;
    pick_describe(&pick, layer, outcome->data);
    *choice = pick.choice;
    outcome->status = choice->kernel ? STATUS_OK : STATUS_NO;
    pick_free(&pick);
    return true;
}
