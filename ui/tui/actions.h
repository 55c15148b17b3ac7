// The actions that all views share, and the help that is made from the tables of actions.
#pragma once

#include "ui/tui/explorer.h"

typedef struct {
    const char *title;
    const Action *actions;
} ActionGroup;

enum { MAX_ACTION_GROUPS = 5 };

// Those in force in the top view, in the order in which a key is looked up. Returns how many.
size_t actions_in_force(const Explorer *explorer, ActionGroup groups[MAX_ACTION_GROUPS]);
// The first action of the key that applies. Otherwise NULL, and if the key is bound, the reason.
const Action *actions_find(const Explorer *explorer, const char *key, const char **missing);
void actions_perform(Explorer *explorer, const Action *action);

// For the views that give them another key.
void actions_page_down(View *view);
void actions_close_overlay(View *view);
