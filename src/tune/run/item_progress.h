// A subject as the board shows it.
#pragma once

#include "tune/run/item.h"

// All but its progress. The caller frees it.
ItemProgress portrait_of(const Subject *subject);
