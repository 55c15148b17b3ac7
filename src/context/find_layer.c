// What a LAYER argument means.
#include "context/context.h"

#include "base/lookalike.h"
#include "base/number.h"
#include "context/edit/layer_history.h"
#include "context/openvino.h"
#include "context/rows.h"
#include "layer/identity.h"
#include "layer/spec.h"
#include "model/plan/choices.h"

#include <string.h>

static const char *why_none_open(const Context *context)
{
    return context->model && context->model->unsized
               ? context->model->unsized
               : "no layers are open; try 'open example:resnet50'";
}

bool rows_find(const Strings *names, const char *argument, size_t *position, Error *error)
{
    for (*position = 0; *position < names->count; ++*position)
        if (strcmp(names->items[*position], argument) == 0)
            return true;
    int64_t row;
    if (*argument && !argument[strspn(argument, "-0123456789")]) {
        if (!number_parse_integer(argument, 1, (int64_t)names->count, &row, error))
            return error_prefix(error, "no such row");
        *position = (size_t)row - 1;
        return true;
    }
    Names known = names_from_strings("layer", names);
    int found = names_require(&known, argument, error);
    if (found < 0)
        lookalike_blame(argument, error);
    *position = (size_t)found;
    return found >= 0;
}

NamedLayer *context_find_row(const Context *context, const char *argument, Error *error)
{
    if (context_row_kind(context) != ROWS_LAYERS) {
        error_set(error, ERROR_USAGE,
                  "this command can't take the row '%s', which isn't one of tunescope's own layers",
                  argument);
        return NULL;
    }
    const LayerList *layers = &context->layers;
    NamedLayer *named = layer_list_find(layers, argument);
    if (named)
        return named;
    if (!layers->count) {
        error_set(error, ERROR_USAGE, "there is no layer '%s': %s", argument,
                  why_none_open(context));
        return NULL;
    }
    Strings names = {0};
    vector_each (layer, layers)
        strings_add(&names, layer->name);
    size_t position;
    bool found = rows_find(&names, argument, &position, error);
    strings_free(&names);
    return found ? &layers->items[position] : NULL;
}

// An fc's output is a matrix. Where it has the input's very shape in a 4-D layout, a reorder, an
// activation or a softmax is at least as likely.
static bool parse_key(const char *key, Layer *layer, Error *error)
{
    char *as_reorder = xasprintf("%s;reorder", key);
    bool is_ambiguous = identity_key_is_bare(key) &&
                        identity_parse_key(NULL, as_reorder, layer, error) &&
                        layer->output.rank == 4;
    free(as_reorder);
    if (is_ambiguous)
        return error_set(error, ERROR_INPUT,
                         "the key names no kind, and several fit its tensors: end it with "
                         "';reorder', ';activation', ';softmax' or ';fc', or give `explain` the "
                         "whole message that it came from");
    return identity_parse_key(NULL, key, layer, error) || error_prefix(error, "the key");
}

static bool parse_typed(const Context *context, const char *text, Layer *layer, Error *error)
{
    if (!(strchr(text, ';') ? parse_key : spec_parse)(text, layer, error))
        return false;
    network_settings_apply_to_spec(&context->model_settings, text, layer);
    return true;
}

// Replaces the error, if the name is that of a node without a layer.
static bool blame_node(const Context *context, const char *name, Error *error)
{
    const Model *model = context->model;
    for (size_t i = 0; model && !model->unsized && i < model->graph.nodes.count; i++)
        if (strcmp(model->graph.nodes.items[i].name, name) == 0)
            error_set(error, ERROR_USAGE,
                      "the %s node '%s' is in no layer: it only changes a shape, is worked out "
                      "beforehand, or can't run, which `model` would say",
                      model->graph.nodes.items[i].type, name);
    return false;
}

bool context_find_layer(const Context *context, const char *argument, Layer *layer,
                        const char **name, Error *error)
{
    if (name)
        *name = argument;
    if (!layer_list_find(&context->layers, argument)) {
        // A number is a row's, whatever the nodes are called.
        const Step *step = context->model && argument[strspn(argument, "0123456789")]
                               ? network_find_node(&context->model->network, argument)
                               : NULL;
        if (step && layer_list_find(&context->layers, step->name))
            argument = step->name;
        else if (strchr(argument, ';') || strchr(argument, '=') || spec_has_kind(argument))
            return parse_typed(context, argument, layer, error);
    }
    const NamedLayer *named = context_find_row(context, argument, error);
    if (!named)
        return blame_node(context, argument, error);
    *layer = named->layer;
    if (name)
        *name = named->name;
    return true;
}

// Joins the argument at `*position` with the FIELD=VALUE words after it, if it is a bare kind.
static char *take_spec(const Strings *arguments, size_t *position)
{
    Text spec = {0};
    const char *first = arguments->items[(*position)++];
    text_append(&spec, first);
    while (!strpbrk(first, "= ;") && *position < arguments->count &&
           strchr(arguments->items[*position], '=') && !strpbrk(arguments->items[*position], " ;"))
        text_printf(&spec, " %s", arguments->items[(*position)++]);
    return text_take(&spec);
}

bool context_find_layer_in_words(const Context *context, const Strings *arguments, Layer *layer,
                                 const char **name, Error *error)
{
    if (arguments->count == 1)
        return context_find_layer(context, arguments->items[0], layer, name, error);
    size_t used = 0;
    SCOPED char *spec = take_spec(arguments, &used);
    if (name)
        *name = "";
    return used == arguments->count
               ? parse_typed(context, spec, layer, error)
               : error_set(error, ERROR_USAGE, "expected one layer, but '%s' follows '%s'",
                           arguments->items[used], spec);
}

bool context_means_all(const Context *context, const char *argument)
{
    return strcasecmp(argument, "all") == 0 && !layer_list_find(&context->layers, argument);
}

bool context_find_layers(const Context *context, const Strings *arguments, LayerList *layers,
                         Error *error)
{
    bool ok = true;
    for (size_t position = 0; position < arguments->count && ok;) {
        SCOPED char *argument = take_spec(arguments, &position);
        Layer layer;
        const char *name;
        if (context_means_all(context, argument)) {
            ok = context->layers.count ||
                 error_set(error, ERROR_USAGE, "%s", why_none_open(context));
            vector_each (named, &context->layers)
                layer_list_add(layers, named->name, &named->layer);
        } else if ((ok = context_find_layer(context, argument, &layer, &name, error))) {
            layer_list_add(layers, name, &layer);
        }
    }
    return ok;
}

void context_set_layers(Context *context, LayerList *layers, const char *origin)
{
    layer_list_free(&context->layers);
    context->layers = *layers;
    *layers = (LayerList){0};
    char *copy = xstrdup(origin);
    free(context->layers_origin);
    context->layers_origin = copy;
    context->layers_edited = false;
    layer_history_clear(context);
    model_choices_release(context->choices);
    context->choices = NULL;
    model_release(context->model);
    context->model = NULL;
    times_free(&context->run_times);
    rows_free(&context->rows);
    context_close_openvino_model(context);
}
