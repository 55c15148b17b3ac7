// The named layers that are open.
#pragma once

#include "layer/layer.h"

typedef struct {
    char *name;
    Layer layer;
} NamedLayer;

typedef VECTOR(NamedLayer) LayerList;

enum { MAX_LAYERS = 100000 };

void layer_list_add(LayerList *list, const char *name, const Layer *layer);
// NULL when no layer has the name.
NamedLayer *layer_list_find(const LayerList *list, const char *name);
LayerList layer_list_copy(const LayerList *list);
void layer_list_free(LayerList *list);
// Refuses a name that a .layers file can't hold, or that reads as a row number or as `all`.
bool layer_name_check(const char *name, Error *error);
