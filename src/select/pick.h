// The kernel and configuration that a user means: the selector's choice for the layer, as --kernel,
// --config and --index change it.
#pragma once

#include "select/selector.h"

typedef struct {
    char *kernel, *config; // or NULL
    bool has_index;
    int64_t index;
    // Otherwise what was found wrong is picked when it is named, or nothing else is left.
    bool refuses_wrong;
} PickRequest;

typedef struct {
    const Kernel *kernel;
    Reasons reasons;
} Refusal;

typedef struct {
    Choice choice;            // its kernel is NULL when none can be used
    char *why_not;            // then this says why
    VECTOR(Refusal) refusals; // and these have the failed checks
    Strings passed_over;      // a sentence for each choice that would have come first
} Pick;

// Whether it leaves the choice to the selector.
bool pick_request_is_empty(const PickRequest *request);
void pick_request_free(PickRequest *request);
// Fails for a request that makes no sense. A kernel that can't take the layer is a Pick without
// one.
bool pick_kernel(const Selector *selector, const Layer *layer, const PickRequest *request,
                 Pick *pick, Error *error);
void pick_free(Pick *pick);
