// Borrowing the configuration of the most similar layer that is tuned. Only a record that was timed
// beside the borrower's own default, and was much faster, may take that default's place.
#pragma once

#include "layer/variants.h"
#include "select/choice.h"

// A configuration that fits one shape loses up to a tenth for each doubling away from it, so a
// smaller gain could turn into a loss.
#define NEAREST_LEAST_GAIN 1.5

typedef struct Neighbours Neighbours;

// Returns `old`, which may be NULL, if it was made from this cache and device; otherwise frees it
// and reads the cache's records for the device.
Neighbours *neighbours_update(Neighbours *old, const Cache *cache, const Device *device);
void neighbours_free(Neighbours *neighbours);

// How a record's `compared` names the choice by priority on a variant. The caller frees it.
char *nearest_default_name(const Kernel *kernel, const Layer *variant);
// Replaces `choice`, which is the choice by priority. Returns the spec of the layer borrowed from,
// which the neighbours own, or NULL.
const char *nearest_choose(const Selector *selector, const Variants *variants, Choice *choice);
