// A captured program's profile.
#pragma once

#include "ui/text/render.h"

// The first rows of `layers`, the launches that weren't captured, and the totals.
void render_profile(const cJSON *data, int most_rows, Text *text);
// "64x4", or "any" for null.
void render_sizes(const cJSON *sizes, Text *text);
