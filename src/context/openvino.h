// The openvino catalog: the installed plugin, the model that it is asked about, and its answer.
#pragma once

#include "context/context.h"
#include "openvino/compile.h"

#include <stdatomic.h>

// A compile and everything that it depends on. It owns all that its request points to but the
// device, so a job may keep it, and vary a copy of the request. It never changes once it has run.
typedef struct OvCompilation {
    OvRequest request;
    OvCompiled *compiled; // NULL until it has run
    Strings names;        // of the layers

    NetworkSettings settings;
    char *model_version; // changes when the file does
    atomic_int references;
} OvCompilation;

// Whether it is a model of TensorFlow's or Paddle's, by its name.
bool only_openvino_reads(const char *path);
// Makes it the open model, in place of any layers. It isn't compiled until that is needed.
bool context_open_for_openvino(Context *context, const char *path, const NetworkSettings *settings,
                               Error *error);
// The path of the open model, whichever catalog it was opened under, or NULL.
const char *context_open_model(const Context *context, const NetworkSettings **settings);

// A compile of the open model with the current cache and its edits, which hasn't run. With a NULL
// device it is for the current one, which may list the devices.
OvCompilation *context_new_compilation(Context *context, const Device *device, Error *error);
// The same for the current device. If there is none, the error says how to simulate one.
OvCompilation *context_new_listing_compilation(Context *context, Error *error);
// Retains one that has run as the latest, unless another model has been opened since.
void context_keep_compilation(Context *context, OvCompilation *compilation);
// The latest, if nothing that it depends on has changed; else NULL. Valid until the next command.
OvCompilation *context_compilation(Context *context);
void context_close_openvino_model(Context *context);

// On any thread.
bool compilation_run(OvCompilation *compilation, Task *task, Error *error);
// By its name, or its number from 1.
const OvLayer *compilation_find_layer(const OvCompilation *compilation, const char *argument,
                                      Error *error);
// Both accept NULL.
OvCompilation *compilation_retain(OvCompilation *compilation);
void compilation_release(OvCompilation *compilation);
