// The names of what is open or built in that start with a prefix. Each adds to `matches`.
#pragma once

#include "context/context.h"

// Adds the word if it starts with the prefix, and is new.
void completion_offer(const char *word, const char *prefix, Strings *matches);
// Rows, or a spec's fields if a kind is among the command's `words`.
void complete_layer(const Context *context, const Strings *words, const char *prefix,
                    Strings *matches);
void complete_kernel(Context *context, const char *prefix, Strings *matches);
// It never lists the devices.
void complete_device(const Context *context, const char *prefix, Strings *matches);
void complete_example(const char *prefix, Strings *matches);
