// Sends each key to what has the keyboard: a question, the prompt or the top view.
#pragma once

#include "ui/tui/explorer.h"

// Keys that arrived together.
void keys_handle(Explorer *explorer, const Keys *keys);
