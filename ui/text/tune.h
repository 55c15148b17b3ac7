// What the renderers of `tune` and `trials` share.
#pragma once

#include "ui/text/render.h"

// "12 ok, 1 wrong", from an object with the count of each status.
void tune_append_counts(const cJSON *counts, Text *text);
