// A what-if for a layer on the current device, and making its change to the open layer.
#pragma once

#include "context/context.h"
#include "select/what_if.h"

typedef struct {
    const Kernel *kernel;
    const Device *device;
    Layer layer;
    char *name;
    bool applies, found;
    bool anyway; // it is applied even if it changes the maths
    WhatIf what_if;
} WhatIfSearch;

// `layer_words` are those of context_find_layer_in_words. The caller runs what_if_find.
WhatIfSearch *what_if_search_new(Context *context, const Strings *layer_words,
                                 const char *kernel_name, Error *error);
// The open layer of that name, if it still is `searched`.
NamedLayer *what_if_find_open(Context *context, const char *name, const Layer *searched,
                              Error *error);
bool what_if_apply(Context *context, const WhatIfSearch *search, Error *error);
// A kernel that takes some variant of a model's layer may still not take the one that runs. Says
// so, or returns NULL. The caller frees it.
char *what_if_plan_note(Context *context, const WhatIfSearch *search);
void what_if_search_free(WhatIfSearch *search);
