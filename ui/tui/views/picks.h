// The pick-lists that keys open.
#pragma once

#include "ui/tui/views/view.h"

void pick_catalog(View *view);
void pick_device(View *view);
// The result of `what-if all`.
void pick_better_kernels(View *view);
// A kernel and then a configuration for the entries that `target` names, as `cache set` takes it.
void pick_entry(Explorer *explorer, const char *target);
// A problem's winner counts only once it is verified, so the pick is tuned, and kept if it wins.
// `row` is as it would be typed.
void pick_problem_config(Explorer *explorer, const char *row);
