#include "context/edit/layers.h"

#include "base/file.h"
#include "base/lookalike.h"
#include "context/edit/layer_history.h"
#include "layer/spec.h"
#include "model/layers_file.h"
#include "model/read/read.h"
#include "model/settings.h"

#include <string.h>

const NamedLayer *context_add_layer(Context *context, const char *name, const char *spec,
                                    Error *error)
{
    LayerList *layers = &context->layers;
    Layer layer;
    bool ok = layer_name_check(name, error) &&
              (!layer_list_find(layers, name) ||
               error_set(error, ERROR_USAGE,
                         "there is already a layer '%s'; 'layer set' changes it", name)) &&
              (layers->count < MAX_LAYERS ||
               error_set(error, ERROR_USAGE, "%d layers are open already", MAX_LAYERS)) &&
              context_find_layer(context, spec, &layer, NULL, error);
    if (!ok)
        return NULL;
    SCOPED char *label = xasprintf("layer add (%s)", name);
    layer_history_begin(context, label);
    layer_history_add(context, name, &layer);
    return vector_last(layers);
}

void context_replace_layer(Context *context, NamedLayer *named, const Layer *layer,
                           const char *command)
{
    if (spec_equal(&named->layer, layer))
        return;
    SCOPED char *label = xasprintf("%s (%s)", command, named->name);
    layer_history_begin(context, label);
    layer_history_set(context, named, layer);
}

const NamedLayer *context_change_layer(Context *context, const char *name, const char *changes,
                                       Error *error)
{
    NamedLayer *named = context_find_row(context, name, error);
    Layer layer;
    if (!named || !(spec_has_kind(changes) ? spec_parse(changes, &layer, error)
                                           : spec_change(&named->layer, changes, &layer, error)))
        return NULL;
    if (spec_has_kind(changes))
        network_settings_apply_to_spec(&context->model_settings, changes, &layer);
    context_replace_layer(context, named, &layer, "layer set");
    return named;
}

bool context_remove_layers(Context *context, const Strings *rows, Error *error)
{
    // All are found first, since removing one renumbers the rows.
    SCOPED_STRINGS Strings names = {0};
    vector_each (row, rows) {
        const NamedLayer *named = context_find_row(context, *row, error);
        if (!named)
            return false;
        strings_add(&names, named->name);
    }
    SCOPED char *label = names.count == 1 ? xasprintf("layer rm (%s)", names.items[0])
                                          : xasprintf("layer rm (%zu layers)", names.count);
    layer_history_begin(context, label);
    for (size_t i = context->layers.count; i-- > 0;)
        if (strings_contain(&names, context->layers.items[i].name))
            layer_history_remove(context, &context->layers.items[i]);
    return true;
}

bool context_save_layers(Context *context, const char *path, Error *error)
{
    if (!context->layers.count && !context->layers_origin && !context->layers_edited)
        return error_set(error, ERROR_USAGE, "no layers are open, so there is nothing to save");
    if (file_exists(path) && (read_is_model(path) || file_has_extension(path, ".json")))
        return error_set(error, ERROR_USAGE, "%s is not a .layers file; choose another name", path);
    if (!layers_file_write(path, &context->layers, context->layers_origin, error))
        return false;
    if (!file_is_stream(path))
        layer_history_note_saved(context);
    return true;
}

char *layers_odd_name_note(const LayerList *layers)
{
    vector_each (named, layers) {
        const char *odd = text_is_utf8(named->name)
                              ? lookalike_find(named->name, strlen(named->name))
                              : "bytes of another encoding; save the file as UTF-8";
        if (odd)
            return xasprintf("the name '%s' holds %s", named->name, odd);
    }
    return NULL;
}
