// For many layers at once, the changes of layout and padding that would get them better kernels.
#pragma once

#include "context/model/model_plan.h"
#include "select/snapshot.h"
#include "select/what_if_better.h"

typedef struct {
    const NamedLayer *named; // as it was when the search began
    BetterKernel better;
} LayerImprovement;

typedef struct {
    LayerList layers;
    Snapshot *snapshot;
    Model *model; // these two may be NULL
    ModelChoices *choices;
    bool applies;
    VECTOR(LayerImprovement) found;
} ImprovementSearch;

// `arguments` are those of context_find_layers.
ImprovementSearch *improvement_search_new(Context *context, const Strings *arguments, Error *error);
// On any thread. It fails only when the task is cancelled.
bool improvement_search_run(ImprovementSearch *search, Task *task, Error *error);
// Makes every change that was found, as one step to undo.
bool improvement_search_apply(Context *context, const ImprovementSearch *search, Error *error);
void improvement_search_free(ImprovementSearch *search);
