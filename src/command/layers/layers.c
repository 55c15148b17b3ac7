// The commands that list and edit the open layers.
#include "base/file.h"
#include "command/layers/listing.h"
#include "command/layers/open.h"
#include "command/model/open.h"
#include "command/workspace.h"
#include "layer/spec.h"
#include "model/layers_file.h"
#include "model/read/read.h"

#include <string.h>

static bool report_edit(Workspace *workspace, const NamedLayer *named, Outcome *outcome)
{
    char *spec = spec_format(&named->layer);
    json_add_integer(outcome->data, "row", named - workspace->context->layers.items + 1);
    json_add_string(outcome->data, "name", named->name);
    outcome_say(outcome, "%s: %s", named->name, spec);
    json_add_owned(outcome->data, "spec", spec);
    workspace->context->layers_edited = true;
    return true;
}

static bool add_layer(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    const char *name = invocation_argument(invocation, 0);
    if (!layer_name_check(name, error))
        return false;
    if (layer_list_find(&workspace->context->layers, name))
        return error_set(error, ERROR_USAGE,
                         "there is already a layer '%s'; 'layer set' changes it", name);
    if (workspace->context->layers.count == MAX_LAYERS)
        return error_set(error, ERROR_USAGE, "%d layers are open already", MAX_LAYERS);
    char *spec = strings_join(&invocation->arguments, 1, " ");
    Layer layer;
    bool ok = context_find_layer(workspace->context, spec, &layer, NULL, error);
    free(spec);
    if (!ok)
        return false;
    layer_list_add(&workspace->context->layers, name, &layer);
    return report_edit(workspace, vector_last(&workspace->context->layers), outcome);
}

static bool set_layer(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                      Error *error)
{
    NamedLayer *named =
        context_find_row(workspace->context, invocation_argument(invocation, 0), error);
    if (!named)
        return false;
    char *changes = strings_join(&invocation->arguments, 1, " ");
    Layer layer;
    bool ok = spec_has_kind(changes) ? spec_parse(changes, &layer, error)
                                     : spec_change(&named->layer, changes, &layer, error);
    free(changes);
    if (!ok)
        return false;
    named->layer = layer;
    return report_edit(workspace, named, outcome);
}

static bool remove_layers(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                          Error *error)
{
    // All are found first, since removing one renumbers the rows.
    Strings names = {0};
    vector_each (argument, &invocation->arguments) {
        const NamedLayer *named = context_find_row(workspace->context, *argument, error);
        if (!named) {
            strings_free(&names);
            return false;
        }
        strings_add(&names, named->name);
    }
    LayerList *layers = &workspace->context->layers;
    size_t kept = 0;
    vector_each (named, layers) {
        if (strings_contain(&names, named->name))
            free(named->name);
        else
            layers->items[kept++] = *named;
    }
    json_add_integer(outcome->data, "changed", (int64_t)(layers->count - kept));
    outcome_say(outcome, "Removed %zu of %zu layers.", layers->count - kept, layers->count);
    layers->count = kept;
    workspace->context->layers_edited = true;
    strings_free(&names);
    return true;
}

static bool save_layers(Workspace *workspace, const Invocation *invocation, Outcome *outcome,
                        Error *error)
{
    const char *path = invocation_argument(invocation, 0);
    if (!workspace->context->layers.count && !workspace->context->layers_origin &&
        !workspace->context->layers_edited)
        return error_set(error, ERROR_USAGE, "no layers are open, so there is nothing to save");
    if (file_exists(path) && (read_is_model(path) || file_has_extension(path, ".json")))
        return error_set(error, ERROR_USAGE, "%s is not a .layers file; choose another name", path);
    if (!layers_file_write(path, &workspace->context->layers, workspace->context->layers_origin,
                           error))
        return false;
    workspace->context->layers_edited &= file_is_stream(path);
    json_add_string(outcome->data, "file", path);
    json_add_integer(outcome->data, "count", (int64_t)workspace->context->layers.count);
    outcome_say(outcome, "Saved the layers in %s.", path);
    return true;
}

const Command layer_commands[] = {
    {"open", "FILE", 1, 1, COMPLETE_PATH, model_open_options,
     "Open layers, a model, a cache or a profile",
     "FILE is a .layers file, example:resnet50, an .onnx or OpenVINO .xml model, or a .json cache "
     "or profile. Layers and models replace the layers that are open.",
     open_run},
    {"layers", "", 0, 0, COMPLETE_NOTHING, NULL,
     "List the open layers, each with its kernel and where that choice came from",
     "A model's layers have the variants and kernels that `run` uses.", listing_run,
     .follows_plan = true},
    {"layer add", "NAME SPEC", 2, ANY_NUMBER, COMPLETE_LAYER, NULL, "Add a layer",
     "SPEC is in the syntax of tunescope-layers(5), or a version_2 key, or an open layer to copy.",
     add_layer},
    {"layer set", "LAYER FIELD=VALUE...", 2, ANY_NUMBER, COMPLETE_LAYER, NULL,
     "Change fields of an open layer",
     "It takes the changes that a what-if suggests. A whole spec replaces the layer.", set_layer},
    {"layer rm", "LAYER...", 1, ANY_NUMBER, COMPLETE_LAYER, NULL, "Remove open layers", NULL,
     remove_layers},
    {"layer save", "FILE", 1, 1, COMPLETE_PATH, NULL, "Write the open layers to a .layers file",
     "Saving over the file that they came from keeps its comments and its unchanged lines.",
     save_layers},
    {0},
};
