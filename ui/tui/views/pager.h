// Text to scroll and filter, over the current view.
#pragma once

#include "ui/tui/explorer.h"

void pager_open(Explorer *explorer, const char *title, const char *text);
