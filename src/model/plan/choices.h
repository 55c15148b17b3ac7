// What `run` would use for each layer of a model, to look up by name.
#pragma once

#include "base/task.h"
#include "model/model.h"
#include "select/selector.h"

// It is created, retained and released on the main thread.
typedef struct ModelChoices ModelChoices;

// It copies what it needs. `layers` are the open ones, whose layouts the user may have set.
ModelChoices *model_choices_new(Model *model, const LayerList *layers, const Selector *selector);
// Both accept NULL.
ModelChoices *model_choices_retain(ModelChoices *choices);
void model_choices_release(ModelChoices *choices);

// Plans the model: once, on any thread. It fails only when the task is cancelled.
bool model_choices_make(ModelChoices *choices, const Task *task, Error *error);
// NULL for a layer that isn't the model's or was edited beyond its layouts, for every layer of a
// model that can't be planned, and with NULL for `choices` or `name`.
const PlannedChoice *model_choices_find(const ModelChoices *choices, const char *name);
// NULL unless the name is that of a reorder that the plan inserts.
const char *model_choices_why_inserted(const ModelChoices *choices, const char *name);

// Whether they were made from these.
bool model_choices_match(const ModelChoices *choices, const Model *model, const Selector *selector);
bool model_choices_match_layers(const ModelChoices *choices, const LayerList *layers);
