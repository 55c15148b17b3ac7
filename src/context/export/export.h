// Exporting a layer's kernel: which one, once it is verified, and the .cl file that holds it.
#pragma once

#include "catalog/plan.h"
#include "context/context.h"
#include "measure/verify_choices.h"
#include "select/pick.h"

enum { EXPORT_FORMAT_VERSION = 1 };

typedef struct {
    Context *context; // only for the task's owner
    Layer layer;
    char *layer_name;
    PickRequest request;

    Pick pick;
    Strings notes;
    ChoiceVerifier verifier; // it has the device
} Export;

// On the owner's thread.
bool export_pick(Export *export, Error *error);
// Verifies a user's kernel and, while that fails, picks another.
bool export_verify(Export *export, Task *task, Error *error);
bool export_is_verified(const Export *export);
void export_free(Export *export);

// Adds options, buffers[] and launches[]: the plan, in terms that need no tunescope.
void export_describe_plan(const Choice *choice, const Plan *plan, cJSON *object);
// The text of the file. The caller frees it.
char *export_file_text(const cJSON *description, const Plan *plan);
