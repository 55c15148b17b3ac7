// Trying every combination of some choices whose costs add up to at most a limit.
#pragma once

#include "cache/decode/value_model.h"
#include "cache/decode/wanted_hashes.h"

typedef struct {
    LayerKind kind;
    CostedValues choices[TRAIT_COUNT]; // borrowed
    int limit;
} Grid;

// What the limit leaves after the cheapest combination; negative when there is none.
int grid_slack(const Grid *grid);
void grid_search(const Grid *grid, WantedHashes *wanted);
