// The panes that open over a view, and the other actions that lead out of one.
#pragma once

#include "cache/cache.h"
#include "ui/tui/explorer.h"

// Text to scroll and filter.
void pager_open(Explorer *explorer, const char *title, const char *text);
void help_open(View *view);
// These take the results of `race` and `roofline`.
void race_open(Explorer *explorer, const cJSON *data);
void roofline_open(Explorer *explorer, const cJSON *data);
// Selects the row of that name in Layers, and goes there.
void jump_to_layer(Explorer *explorer, const char *name);
void timeline_open(View *view);

// These take a CandidatesView with a selected candidate.
void kernel_browse_configs(View *base);
void kernel_read_source(View *view);
void kernel_edit_source(View *view);

// Opens them over the current view, so the layer needn't be one of the open ones.
void jump_to_candidates(Explorer *explorer, const Cache *cache, const CacheEntry *entry);
void jump_to_entry(Explorer *explorer, const Selection *selection);
