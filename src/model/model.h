// An open model. It never changes, so a job may keep using it after another file has been opened.
#pragma once

#include "model/network.h"

typedef struct Model {
    char *path;
    NetworkSettings settings;
    Graph graph;
    Network network;
    Strings files;  // that it was read from, with those of its weights
    int references; // counted on the main thread
} Model;

Model *model_load(const char *path, const NetworkSettings *settings, Error *error);
Model *model_retain(Model *model);
// Accepts NULL.
void model_release(Model *model);

// settings.c: how models are opened: their batch, their inputs' shapes and their type.
// `name` is batch, shape or type. The value "auto" leaves the matter to the model. After a failure
// the settings are only fit to be freed.
bool network_settings_change(NetworkSettings *settings, const char *name, const char *value,
                             Error *error);
// The caller frees its shapes.
NetworkSettings network_settings_copy(const NetworkSettings *settings);
