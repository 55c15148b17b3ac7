// For executed_layer.c: the key and the hash that the plugin looked up for a layer, which
// layer_key.c rebuilds from its kernel's macros.
#pragma once

#include "openvino/executed_layer.h"

// `name` starts its macros: "INPUT0", "OUTPUT".
OvTensor layer_key_tensor(const Strings *macros, const char *name);
// Gives a fully connected layer the input that its key has. `earlier` are the layers before it.
void layer_key_undo_reorder(OvLayer *layer, const OvLayer *earlier, size_t count);
// The caller frees both. The hash is NULL when the activation isn't recognised.
char *layer_key_text(const OvLayer *layer);
char *layer_key_hash(const OvLayer *layer);
