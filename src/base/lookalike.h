// Characters that editors and web pages put in place of plain ones, and that nobody can see are
// wrong. They are fine in a comment or a string, so a reader asks only once its parser has failed.
#pragma once

#include "base/error.h"

// The first in the bytes, with its remedy: "a curly quote; type a straight one". NULL for none.
const char *lookalike_find(const char *bytes, size_t length);
// Adds the first in `text`, if there is one, to an error that is already set. Returns false.
bool lookalike_blame(const char *text, Error *error);
