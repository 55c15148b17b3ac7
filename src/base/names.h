// Closed sets of names, such as an enum's, and the error for a word that isn't one of them.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

#include <stdint.h>

// A member of a set.
#define BIT(position) (UINT32_C(1) << (position))

typedef struct {
    const char *what; // "layout"
    const char *const *names;
    size_t count;
} Names;

#define NAMES(what, array)           \
    {                                \
        what, array, COUNT_OF(array) \
    }

// A view of `strings`, valid while they are unchanged.
Names names_from_strings(const char *what, const Strings *strings);
// The word's position, or -1. Case matters only between names that differ in nothing else.
int names_find(const Names *names, const char *word);
// The same, with an error that gives the nearest name and, when they are few, all of them.
int names_require(const Names *names, const char *word, Error *error);
// NULL when none is close enough to be a misspelling.
const char *names_nearest(const Names *names, const char *word);
// Appends the names whose bit is set, with commas, or "none".
void names_append_set(const Names *names, uint64_t set, Text *text);
