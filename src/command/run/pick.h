// The kernel and configuration that a command means: the selector's choice for the layer, as
// --kernel, --config and --index change it.
#pragma once

#include "command/workspace.h"

// For the option list of a command that picks.
#define PICK_OPTIONS                                                                       \
    {"kernel", "KERNEL", "Use this kernel, rather than the one chosen", COMPLETE_KERNEL},  \
        {"config", "NAME=VALUE,...", "Change these tunables of the chosen configuration"}, \
    {                                                                                      \
        "index", "N", "Use this configuration of `kernel configs`; -1 is the default one"  \
    }

typedef struct {
    const char *kernel, *config; // or NULL; they belong to the invocation
    bool has_index;
    int64_t index;
    const char *layer_name; // of an open layer, so that a model's plan is followed; or NULL
    // Otherwise what was found wrong is picked when it is named, or nothing else is left.
    bool refuses_wrong;
} PickWish;

typedef struct {
    Choice choice;       // its kernel is NULL when none can be used
    char *why_not;       // then this says why
    cJSON *reasons;      // and this lists each failed check, with its kernel
    Strings passed_over; // a sentence for each choice that would have come first
} Pick;

bool pick_read_wish(const Invocation *invocation, PickWish *wish, Error *error);
// Whether it leaves the choice to the selector.
bool pick_wish_is_empty(const PickWish *wish);
// Fails for a wish that makes no sense. A kernel that can't take the layer is a Pick without one.
bool pick_kernel(Workspace *workspace, const Layer *layer, const PickWish *wish, Pick *pick,
                 Error *error);
// Adds layer, kernel, index, config and source; without a kernel, reason and reasons.
void pick_describe(const Pick *pick, const Layer *layer, cJSON *object);
// For a command about one layer: picks, and describes the pick as its data. Sets STATUS_NO, and no
// kernel, when none can be used.
bool pick_for_command(Workspace *workspace, const Layer *layer, const PickWish *wish,
                      Choice *choice, Outcome *outcome, Error *error);
void pick_free(Pick *pick);
