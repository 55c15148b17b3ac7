// Seeded random data for a layer, in ranges chosen so that a mistake shows in the output: sums
// reach both sides of an activation, and integers seldom saturate.
#pragma once

#include "base/task.h"
#include "catalog/kernel.h"

// Fills a buffer before BUFFER_OUTPUT, in logical order, with values that its type holds exactly.
void draw_values(const Layer *layer, BufferId id, uint64_t seed, float *values, const Task *task);
// Rounds to values that could have been drawn for that buffer.
void draw_round(const Layer *layer, BufferId id, float *values, int64_t count);
