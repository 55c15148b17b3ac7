// The parts of the Tuning view that aren't lists.
#pragma once

#include "tune/progress.h"
#include "ui/tui/terminal/draw.h"

void tuning_draw_progress(const TuneProgress *progress, Rect line);
// In its place, for past tunings: their trials, and what they gained in all.
void tuning_draw_past(const TuneProgress *progress, Rect line);
// These two accept NULL.
void tuning_draw_importance(const ItemProgress *item, Rect pane);
// With the default against the best, and the margin against the noise. The caller frees it.
char *tuning_leaders_title(const ItemProgress *item);
