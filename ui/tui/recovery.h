// Offers, at the start, the unsaved work that an earlier run kept.
#pragma once

#include "ui/tui/explorer.h"

void explorer_offer_recovery(Explorer *explorer);
