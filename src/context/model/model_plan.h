// The open model's plan, which every command that shows or uses a layer's kernel follows. It is
// kept until something that it depends on changes.
#pragma once

#include "context/context.h"
#include "model/plan/choices.h"

// As context_selector, for questions about the open layer of that name. Any other name, or NULL,
// gives the plain selector.
bool context_layer_selector(Context *context, const char *name, Selector *selector, Error *error);
// The choices under the context's selector; NULL without a model. It blocks if it has to plan.
ModelChoices *context_choices(Context *context, const Selector *selector);

// To plan without blocking. NULL if there is no need; otherwise make them, and keep them.
ModelChoices *context_begin_choices(Context *context, const Selector *selector);
void context_keep_choices(Context *context, ModelChoices *choices);
// If the plan inserts a reorder of that name: sets the layer, and says why. Otherwise NULL.
const char *context_find_reorder(Context *context, const char *name, Layer *layer);
