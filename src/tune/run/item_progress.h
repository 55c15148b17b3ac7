// A item as the progress shows it.
#pragma once

#include "tune/run/item.h"

// All but its progress. The caller frees it.
ItemProgress item_progress_of(const TuneItem *item);
