// The lines above and below the views.
#pragma once

#include "ui/tui/explorer.h"

// The tabs, and what is open.
void bars_draw_header(Explorer *explorer, Rect line);
// The latest command, its message and any job's progress, on the last line of `area`. A long
// message takes the lines above it.
void bars_draw_status(const Explorer *explorer, Rect area);
void bars_draw_keys(Explorer *explorer, Rect line);
// In place of the keys while the prompt is open: the usage of the command being typed.
void bars_draw_prompt_hint(const Explorer *explorer, Rect line);
// A key and its label, which a click presses. `key` ends at a space.
void bars_draw_button(Explorer *explorer, Pen *pen, const char *key, const char *label);
