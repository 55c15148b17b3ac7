// The commands that explain one layer: explain, key and what-if.
#include "command/select/describe.h"
#include "command/workspace.h"
#include "layer/features.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "select/implementation_map.h"
#include "select/what_if.h"

#include <inttypes.h>

// The layer that `explain` or `key` is asked about, and what the selector makes of it.
typedef struct {
    Layer layer;
    Selector selector;
    Selection selection;
} Inquiry;

// Also adds the layer's identity to `data`.
static bool inquire(Workspace *workspace, const Invocation *invocation, Inquiry *inquiry,
                    cJSON *data, Error *error)
{
    const char *name;
    if (!workspace_find_spelt_layer(workspace, &invocation->arguments, &inquiry->layer, &name,
                                    error) ||
        !workspace_selector(workspace, &inquiry->selector, error))
        return false;
    inquiry->selection = selector_select(&inquiry->selector, &inquiry->layer);
    const Layer *variant = &inquiry->selection.choice.layer;
    json_add_string(data, "name", layer_list_find(&workspace->layers, name) ? name : NULL);
    json_add_owned(data, "layer", spec_format(&inquiry->layer));
    json_add_owned(data, "variant", spec_format(variant));
    json_add_owned(data, "params", identity_params(variant));
    json_add_owned(data, "hash", xasprintf("%" PRIu64, identity_hash(variant)));
    json_add_owned(data, "key", identity_key(variant));
    json_add_string(data, "device", inquiry->selector.device->name);
    json_add_string(data, "catalog", catalog_names.names[inquiry->selector.catalog->id]);
    return true;
}

static cJSON *find_what_if(const Kernel *kernel, const Layer *layer, const Device *device)
{
    WhatIf what_if;
    if (!what_if_find(kernel, layer, device, &what_if))
        return cJSON_CreateNull();
    cJSON *object = what_if_to_json(&what_if);
    what_if_free(&what_if);
    return object;
}

static void add_candidates(const Inquiry *inquiry, bool with_what_ifs, cJSON *data)
{
    const Selector *selector = &inquiry->selector;
    cJSON *candidates = cJSON_AddArrayToObject(data, "candidates");
    vector_each (verdict, &inquiry->selection.verdicts) {
        cJSON *candidate = describe_verdict(verdict);
        cJSON_AddBoolToObject(candidate, "forced",
                              strings_match(selector->forced, verdict->kernel->name));
        bool wanted = with_what_ifs && !verdict->usable &&
                      !strings_match(selector->denied, verdict->kernel->name);
        cJSON_AddItemToObject(candidate, "what_if",
                              wanted
                                  ? find_what_if(verdict->kernel, &inquiry->layer, selector->device)
                                  : cJSON_CreateNull());
        cJSON_AddItemToArray(candidates, candidate);
    }
}

static bool explain(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                    Error *error)
{
    Inquiry inquiry;
    cJSON *data = outcome->data;
    if (!inquire(workspace, invocation, &inquiry, data, error))
        return false;
    Selection *selection = &inquiry.selection;
    add_candidates(&inquiry, !invocation_has(invocation, "brief"), data);
    if (selection->choice.kernel) {
        describe_choice(&selection->choice, cJSON_AddObjectToObject(data, "chosen"));
    } else {
        cJSON_AddNullToObject(data, "chosen");
        outcome->status = STATUS_NO;
    }
    json_add_string(data, "why", selection->why);
    cJSON *entries = cJSON_AddArrayToObject(data, "entries");
    vector_each (entry, &selection->entries)
        cJSON_AddItemToArray(entries, describe_entry(entry));
    json_add_strings(data, "notes", &selection->notes);
    selection_free(selection);
    return true;
}

static void add_required_features(const Layer *layer, const Device *device, cJSON *data)
{
    cJSON *features = cJSON_AddArrayToObject(data, "features");
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        Text why = {0};
        if (features_require(layer, device_has(device, CAPABILITY_FP16), feature, &why)) {
            cJSON *row = json_append_object(features);
            json_add_string(row, "feature", feature_names.names[feature]);
            json_add_owned(row, "why", text_take(&why));
        }
    }
}

static void add_merged_key(const Selector *selector, const Layer *variant, cJSON *data)
{
    ParamsKey merged = implementation_merged_key(selector->catalog, variant->kind);
    Reasons reasons = {0};
    reasons_add_key_failures(&reasons, &merged, variant, selector->device);
    cJSON *summary = cJSON_AddObjectToObject(data, "merged");
    cJSON_AddItemToObject(summary, "key", params_key_to_json(&merged));
    cJSON_AddBoolToObject(summary, "supports", reasons.count == 0);
    cJSON_AddItemToObject(summary, "reasons", reasons_to_json(&reasons));
    reasons_free(&reasons);
}

static bool show_key(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                     Error *error)
{
    Inquiry inquiry;
    cJSON *data = outcome->data;
    if (!inquire(workspace, invocation, &inquiry, data, error))
        return false;
    const Selector *selector = &inquiry.selector;
    const Layer *variant = &inquiry.selection.choice.layer;
    add_required_features(variant, selector->device, data);
    ParamsKey required = params_key_of_layer(variant, selector->device);
    cJSON_AddItemToObject(data, "requires", params_key_to_json(&required));
    cJSON_AddBoolToObject(data, "check", implementation_check(selector->catalog, variant));
    cJSON_AddBoolToObject(data, "check_io_eq",
                          implementation_check_io_eq(selector->catalog, variant));
    add_merged_key(selector, variant, data);
    selection_free(&inquiry.selection);
    return true;
}

static bool apply_what_if(Workspace *workspace, const char *name, const WhatIf *what_if,
                          Error *error)
{
    if (what_if_needs_device(what_if)) {
        char *needs = what_if_describe(what_if);
        error_set(error, ERROR_USAGE, "no change to the layer alone would do; it needs %s", needs);
        free(needs);
        return false;
    }
    NamedLayer *named = layer_list_find(&workspace->layers, name);
    if (!named)
        return error_set(error, ERROR_USAGE, "--apply needs an open layer; 'layer add' opens one");
    named->layer = what_if->layer;
    workspace->layers_edited |= *what_if->layer_changes != '\0';
    return true;
}

static bool report_no_change(const Kernel *kernel, const Layer *layer, Outcome *outcome)
{
    cJSON_AddNullToObject(outcome->data, "what_if");
    if (kernel->kinds & BIT(layer->kind))
        outcome_say(outcome,
                    "No small change makes %s usable; 'kernel show %s' lists what it needs.",
                    kernel->name, kernel->name);
    else
        outcome_say(outcome, "%s is not a kernel for %s layers.", kernel->name,
                    kind_names.names[layer->kind]);
    outcome->status = STATUS_NO;
    return true;
}

static bool show_what_if(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                         Error *error)
{
    Layer layer;
    const char *name;
    Strings layer_words = invocation->arguments;
    const char *kernel_name = layer_words.items[--layer_words.count];
    const Catalog *catalog = workspace_catalog(workspace, error);
    const Kernel *kernel = catalog ? catalog_require(catalog, kernel_name, error) : NULL;
    if (!kernel || !workspace_find_spelt_layer(workspace, &layer_words, &layer, &name, error))
        return false;
    const Device *device = workspace_device(workspace, error);
    if (!device)
        return false;
    json_add_string(outcome->data, "kernel", kernel->name);
    WhatIf what_if;
    if (!what_if_find(kernel, &layer, device, &what_if))
        return report_no_change(kernel, &layer, outcome);
    if (strings_match(&workspace->denied, kernel->name))
        outcome_note(outcome, "%s is also on the deny list; 'allow' takes it off", kernel->name);
    bool applies = invocation_has(invocation, "apply");
    bool ok = !applies || apply_what_if(workspace, name, &what_if, error);
    char *text = what_if_describe(&what_if);
    cJSON_AddItemToObject(outcome->data, "what_if", what_if_to_json(&what_if));
    outcome_say(outcome, "%s is %s%s", kernel->name,
                !*text    ? "usable as things are."
                : applies ? "now usable, with: "
                          : "usable with: ",
                text);
    free(text);
    what_if_free(&what_if);
    return ok;
}

static const Option explain_options[] = {
    {"brief", NULL, "Leave out the what-ifs, which take most of the time"}, {0}};
static const Option what_if_options[] = {{"apply", NULL, "Make the change to the open layer"}, {0}};

const Command explain_commands[] = {
    {"explain", "LAYER", 1, ANY_NUMBER, COMPLETE_LAYER, explain_options,
     "Show every candidate kernel with its failed checks, and why one is chosen",
     "It also reports each cache entry for the layer, with the reason when it doesn't apply. The "
     "status is 1 when no kernel is usable.",
     explain},
    {"key", "LAYER", 1, ANY_NUMBER, COMPLETE_LAYER, NULL,
     "Show the ParamsKey that a layer requires, and why",
     "It also checks the layer against the implementation map, and against the merged key of all "
     "kernels of its kind, which tells whether anything could support it.",
     show_key},
    {"what-if", "LAYER KERNEL", 2, ANY_NUMBER, COMPLETE_LAYER, what_if_options,
     "Find a smallest change to the layer or the device that makes a kernel usable",
     "Changes of layout and padding are preferred, then of type, then of shape. The search is "
     "bounded: the status is 1 when it finds nothing.",
     show_what_if},
    {0},
};
