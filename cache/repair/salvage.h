// Writing the whole entries of a damaged text out again, each in its section.
#pragma once

#include "base/text.h"
#include "base/vector.h"

typedef struct {
    size_t entries;
    size_t lost_bytes;
    VECTOR(size_t) lines; // where something was left out, counting from 1
} Salvage;

// The text of a cache, in which entries and sections keep their indentation.
Text salvage_text(const Text *damaged, Salvage *salvage);
