// The pick-lists that keys open.
#pragma once

#include "ui/tui/views/view.h"

void pick_catalog(View *view);
void pick_device(View *view);
// The result of `what-if all`.
void pick_better_kernels(View *view);
