// An item's trials in the order that they ran: their times, and the best so far.
#pragma once

#include "tune/progress.h"
#include "ui/tui/terminal/geometry.h"

void chart_draw(const ItemProgress *item, Rect area);
