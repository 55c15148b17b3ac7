// An open model. It never changes, so a job may keep using it after another file has been opened.
#pragma once

#include "model/settings.h"

typedef struct Model {
    char *path;
    NetworkSettings settings;
    Graph graph;
    Network network;
    Strings files; // that it was read from, with those of its weights
    // Why it has only its inputs, until a setting or a run's files give their sizes; or NULL.
    char *unsized;
    struct Model *owner; // of the graph, if that is another model
    int references;      // counted on the main thread
} Model;

Model *model_load(const char *path, const NetworkSettings *settings, Error *error);
// The same, but a model whose inputs lack sizes is opened, as `unsized`.
Model *model_load_any_size(const char *path, const NetworkSettings *settings, Error *error);
// The same graph with other settings. On the main thread.
Model *model_with_settings(Model *model, const NetworkSettings *settings, Error *error);
Model *model_retain(Model *model);
// Accepts NULL.
void model_release(Model *model);
