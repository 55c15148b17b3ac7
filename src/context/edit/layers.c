#include "context/edit/layers.h"

#include "base/file.h"
#include "base/lookalike.h"
#include "layer/spec.h"
#include "model/layers_file.h"
#include "model/read/read.h"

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
    layer_list_add(layers, name, &layer);
    context->layers_edited = true;
    return vector_last(layers);
}

const NamedLayer *context_change_layer(Context *context, const char *name, const char *changes,
                                       Error *error)
{
    NamedLayer *named = context_find_row(context, name, error);
    Layer layer;
    if (!named || !(spec_has_kind(changes) ? spec_parse(changes, &layer, error)
                                           : spec_change(&named->layer, changes, &layer, error)))
        return NULL;
    named->layer = layer;
    context->layers_edited = true;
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
    size_t kept = 0;
    vector_each (named, &context->layers) {
        if (strings_contain(&names, named->name))
            free(named->name);
        else
            context->layers.items[kept++] = *named;
    }
    context->layers.count = kept;
    context->layers_edited = true;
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
    context->layers_edited &= file_is_stream(path);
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
