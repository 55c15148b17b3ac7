// The pane that explains the selected candidate: why it is chosen, or each check that it fails.
#pragma once

#include "ui/tui/views/candidates.h"

void reasons_draw(CandidatesView *view, Rect pane);
// The same in full, in the pager.
void reasons_open(View *base);
