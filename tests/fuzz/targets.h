// One target for each parser. Each takes any bytes, and aborts if a property doesn't hold.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; // also its folder under corpus/
    void (*run)(const Text *input);
} FuzzTarget;

// Ended by one without a name. They write files in the current folder.
extern const FuzzTarget fuzz_targets[];
