#include "context/edit/what_if.h"

#include "context/edit/layers.h"
#include "context/model/model_plan.h"
#include "layer/spec.h"
#include "layer/variants.h"

WhatIfSearch *what_if_search_new(Context *context, const Strings *layer_words,
                                 const char *kernel_name, Error *error)
{
    Layer layer;
    const char *name;
    const Catalog *catalog = context_catalog(context, error);
    const Kernel *kernel = catalog ? catalog_require(catalog, kernel_name, error) : NULL;
    if (!kernel || !context_find_layer_in_words(context, layer_words, &layer, &name, error))
        return NULL;
    const Device *device = context_device(context, error);
    if (!device)
        return NULL;
    WhatIfSearch *search = xmalloc(sizeof *search);
    *search = (WhatIfSearch){kernel, device, layer, xstrdup(name)};
    return search;
}

NamedLayer *what_if_find_open(Context *context, const char *name, const Layer *searched,
                              Error *error)
{
    NamedLayer *named = layer_list_find(&context->layers, name);
    if (!named)
        error_set(error, ERROR_USAGE, "--apply needs an open layer; 'layer add' opens one");
    else if (!spec_equal(&named->layer, searched))
        error_set(error, ERROR_USAGE, "the layer was changed meanwhile");
    else
        return named;
    return NULL;
}

bool what_if_apply(Context *context, const WhatIfSearch *search, Error *error)
{
    const WhatIf *what_if = &search->what_if;
    if (what_if_needs_device(what_if)) {
        SCOPED char *needs = what_if_describe(what_if);
        return error_set(error, ERROR_USAGE, "no change to the layer alone would do; it needs %s",
                         needs);
    }
    NamedLayer *named = what_if_find_open(context, search->name, &search->layer, error);
    if (!named)
        return false;
    if (*what_if->maths_changes && !search->anyway)
        return error_set(error, ERROR_USAGE,
                         "%s needs %s, which changes what %s computes; --anyway applies it all "
                         "the same",
                         search->kernel->name, what_if->maths_changes, named->name);
    context_replace_layer(context, named, &what_if->layer, "what-if");
    return true;
}

char *what_if_plan_note(Context *context, const WhatIfSearch *search)
{
    Selector selector;
    if (!context->model ||
        !context_layer_selector(context, search->name, &selector, IGNORE_ERROR) ||
        !selector.planned ||
        verdict_usable(search->kernel, &selector.planned->variant, selector.device, NULL))
        return NULL;
    SCOPED char *label = variant_label(&selector.planned->variant);
    return xasprintf("the model's plan runs this layer as %s with %s, and %s needs another variant",
                     label, selector.planned->choice.kernel->name, search->kernel->name);
}

void what_if_search_free(WhatIfSearch *search)
{
    if (search->found)
        what_if_free(&search->what_if);
    free(search->name);
    free(search);
}
