#include "context/model/model_plan.h"

static bool are_current(Context *context, const Selector *selector)
{
    const ModelChoices *choices = context->choices;
    if (!choices || !model_choices_match(choices, context->model, selector) ||
        (context->choices_revision != context->revision &&
         !model_choices_match_layers(choices, &context->layers)))
        return false;
    context->choices_revision = context->revision;
    return true;
}

ModelChoices *context_begin_choices(Context *context, const Selector *selector)
{
    return context->model && !are_current(context, selector)
               ? model_choices_new(context->model, &context->layers, selector)
               : NULL;
}

void context_keep_choices(Context *context, ModelChoices *choices)
{
    model_choices_release(context->choices);
    context->choices = choices;
    // The layers may have been edited meanwhile.
    context->choices_revision = context->revision - 1;
}

ModelChoices *context_choices(Context *context, const Selector *selector)
{
    ModelChoices *fresh = context_begin_choices(context, selector);
    if (fresh) {
        model_choices_make(fresh, NULL, IGNORE_ERROR);
        context_keep_choices(context, fresh);
    }
    return context->model ? context->choices : NULL;
}

bool context_layer_selector(Context *context, const char *name, Selector *selector, Error *error)
{
    if (!context_selector(context, selector, error))
        return false;
    if (name && context->model && network_find_step(&context->model->network, name))
        selector->planned = model_choices_find(context_choices(context, selector), name);
    return true;
}

const char *context_find_reorder(Context *context, const char *name, Layer *layer)
{
    Selector selector;
    if (!context->model || layer_list_find(&context->layers, name) ||
        !context_selector(context, &selector, IGNORE_ERROR))
        return NULL;
    const ModelChoices *choices = context_choices(context, &selector);
    const char *why = model_choices_why_inserted(choices, name);
    if (why)
        *layer = model_choices_find(choices, name)->variant;
    return why;
}
