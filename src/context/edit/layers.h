// Changing and saving the open layers. A layer is given by its name or row number.
#pragma once

#include "context/context.h"

// `spec` is anything that context_find_layer takes.
const NamedLayer *context_add_layer(Context *context, const char *name, const char *spec,
                                    Error *error);
// `changes` are FIELD=VALUE words, or a whole spec.
const NamedLayer *context_change_layer(Context *context, const char *name, const char *changes,
                                       Error *error);
// One step to undo, named for the command; or nothing, if the layer stays the same.
void context_replace_layer(Context *context, NamedLayer *named, const Layer *layer,
                           const char *command);
bool context_remove_layers(Context *context, const Strings *rows, Error *error);
bool context_save_layers(Context *context, const char *path, Error *error);

// Of a name that opens, but that typing would never find; or NULL. The caller frees it.
char *layers_odd_name_note(const LayerList *layers);
