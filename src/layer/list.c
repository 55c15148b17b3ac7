#include "layer/list.h"

#include <ctype.h>
#include <string.h>

void layer_list_add(LayerList *list, const char *name, const Layer *layer)
{
    NamedLayer named = {xstrdup(name), *layer};
    vector_push(list, named);
}

NamedLayer *layer_list_find(const LayerList *list, const char *name)
{
    vector_each (named, list)
        if (strcmp(named->name, name) == 0)
            return named;
    return NULL;
}

LayerList layer_list_copy(const LayerList *list)
{
    LayerList copy = {0};
    vector_each (named, list)
        layer_list_add(&copy, named->name, &named->layer);
    return copy;
}

void layer_list_free(LayerList *list)
{
    vector_each (named, list)
        free(named->name);
    vector_free(list);
}

bool layer_name_check(const char *name, Error *error)
{
    if (!*name)
        return error_set(error, ERROR_INPUT, "a layer's name can't be empty");
    if (!name[strspn(name, "0123456789")] || strcmp(name, "all") == 0)
        return error_set(error, ERROR_INPUT, "'%.200s' can't name a layer: it would read as %s",
                         name, *name == 'a' ? "every layer" : "a row number");
    bool plain = name[0] != ' ' && !text_ends_with(name, " ");
    for (const char *at = name; *at; at++)
        plain = plain && !iscntrl((unsigned char)*at) && !strchr(":#=", *at);
    return plain ||
           error_set(error, ERROR_INPUT,
                     "'%.200s' can't name a layer: a name has no : # = or control character, "
                     "and no space at either end",
                     name);
}
