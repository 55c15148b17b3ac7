#pragma once

#include <stdint.h>

// A hash of the code in an assembled source. Comments, white space, line numbers and the branches
// of
// `#if KIND == KIND_A || ...` that none of `kinds` takes don't count.
uint64_t code_hash(const char *source, uint32_t kinds);
