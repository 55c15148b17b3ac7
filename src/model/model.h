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
