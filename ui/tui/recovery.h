// Unsaved work when there is nobody to ask about it, as after a hang-up: kept, and offered at the
// next start. The cache keeps its own edits; layers and a merge are kept as a script.
#pragma once

#include "ui/tui/explorer.h"

// Says in `report` what became of the work, if there was any.
void recovery_keep(Explorer *explorer, Text *report);
void recovery_offer(Explorer *explorer);
