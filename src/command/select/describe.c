#include "command/select/describe.h"

#include "layer/spec.h"
#include "layer/variants.h"

static void add_variant(const Layer *variant, cJSON *object)
{
    json_add_owned(object, "variant", spec_format(variant));
    json_add_owned(object, "variant_label", variant_label(variant));
}

static void add_time(double time_us, cJSON *object)
{
    if (time_us > 0)
        json_add_real(object, "time_us", time_us);
    else
        cJSON_AddNullToObject(object, "time_us");
}

void describe_choice(const Choice *choice, cJSON *object)
{
    const Kernel *kernel = choice->kernel;
    json_add_string(object, "kernel", kernel ? kernel->name : NULL);
    json_add_string(object, "source", kernel ? source_names.names[choice->source] : NULL);
    if (!kernel)
        return;
    json_add_integer(object, "index", choice->index);
    // Of someone else's kernel, only a listed index is known, and not its default.
    bool known = kernel->source || (choice->index >= 0 && choice->index < config_count(kernel));
    cJSON_AddItemToObject(object, "config",
                          known ? config_to_json(kernel, &choice->config) : cJSON_CreateNull());
    json_add_owned(object, "meaning", known ? config_describe(kernel, &choice->config) : NULL);
    add_variant(&choice->layer, object);
    add_time(choice_time_us(choice), object);
    cJSON_AddBoolToObject(object, "stale", choice->stale);
}

cJSON *describe_verdict(const Verdict *verdict)
{
    cJSON *object = cJSON_CreateObject();
    json_add_string(object, "kernel", verdict->kernel->name);
    cJSON_AddBoolToObject(object, "key_ok", verdict->key_ok);
    cJSON_AddBoolToObject(object, "usable", verdict->usable);
    cJSON_AddBoolToObject(object, "key_only", verdict->kernel->key_only);
    json_add_integer(object, "priority", verdict->priority);
    json_add_string(object, "priority_name", priority_name(verdict->priority));
    add_variant(&verdict->layer, object);
    cJSON_AddItemToObject(object, "reasons", reasons_to_json(&verdict->reasons));
    return object;
}

cJSON *describe_entry(const EntryReport *entry)
{
    cJSON *object = cJSON_CreateObject();
    json_add_string(object, "source", source_names.names[entry->source]);
    json_add_integer(object, "units", strtoll(entry->units, NULL, 10));
    json_add_string(object, "key", entry->key);
    json_add_string(object, "layer", entry->layer);
    json_add_string(object, "kernel", entry->kernel);
    json_add_integer(object, "index", entry->index);
    json_add_string(object, "meaning", entry->meaning);
    add_time(entry->time_us, object);
    cJSON_AddBoolToObject(object, "applies", !entry->problem);
    cJSON_AddBoolToObject(object, "chosen", entry->chosen);
    json_add_string(object, "problem", entry->problem);
    json_add_string(object, "stale", entry->stale);
    return object;
}
