// Comparing the choices for the open layers under two devices, profiles or caches.
#pragma once

#include "context/openvino.h"
#include "model/plan/choices.h"
#include "select/snapshot.h"

// The caller frees both, and makes the choices, on any thread.
typedef struct {
    Snapshot *snapshot;
    ModelChoices *choices; // NULL without a model
} SelectorSide;

// A device or a profile with its saved cache, or a cache with the current device. Returns the
// side's title, or NULL.
const char *compare_open_side(Context *context, const char *argument, SelectorSide *side,
                              Error *error);
// Under the openvino catalog: the open model's compile, which hasn't run, with that cache, device,
// profile or folder of an installation in place of the current one. The caller frees the title.
OvCompilation *compare_open_compilation(Context *context, const char *argument, char **title,
                                        Error *error);
bool compare_same_choice(const Choice *a, const Choice *b);
// Why the selection can't use the other side's kernel, or NULL. The caller frees it.
char *compare_why_not(const Selection *selection, const Kernel *kernel);
