// A stack of steps to undo or redo. A step keeps only the bytes that differ.
#pragma once

#include "cache/cache.h"

// A zeroed one is empty.
typedef VECTOR(struct HistoryStep) History;

void history_push(History *history, const Cache *before, const Cache *after, const char *label);
// Takes off the last step and returns its label, or NULL when there is none. The caller frees the
// label and releases both caches.
char *history_pop(History *history, Cache **before, Cache **after);
void history_free(History *history);
