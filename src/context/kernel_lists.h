// Changing the lists of forced and denied kernels.
#pragma once

#include "context/context.h"

// `list` is one of the context's two. Adds nothing unless every pattern matches a kernel.
bool kernel_lists_add(Context *context, Strings *list, const Strings *patterns, Error *error);
// Takes patterns, or "all", off both lists. Adds a note for each that is on neither.
void kernel_lists_allow(Context *context, const Strings *patterns, Strings *unlisted);
