// Growable arrays. A zeroed one is empty.
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdlib.h>

#define VECTOR(Item)             \
    struct {                     \
        __typeof__(Item) *items; \
        size_t count, capacity;  \
    }

void *vector_grow(void *items, size_t count, size_t *capacity, size_t item_size);

// The value must not refer to the vector itself, whose items may move.
#define vector_push(vector, ...)                                                          \
    ((vector)->items = vector_grow((vector)->items, (vector)->count, &(vector)->capacity, \
                                   sizeof *(vector)->items),                              \
     (vector)->items[(vector)->count] = (__VA_ARGS__), (void)(vector)->count++)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

// Declares `item` as a pointer to each element in turn.
#define vector_each(item, vector)                                \
    for (__typeof__(*(vector)->items) *(item) = (vector)->items; \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                             \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                     : (void)0)

#define vector_free(vector)                         \
    (free((vector)->items), (vector)->items = NULL, \
     (void)((vector)->count = (vector)->capacity = 0))

// A list that owns its strings.
typedef VECTOR(char *) Strings;

void strings_add(Strings *strings, const char *text);
void strings_printf(Strings *strings, const char *format, ...) PRINTF_LIKE(2, 3);
bool strings_contain(const Strings *strings, const char *text);
// Whether any of the shell patterns matches `text`.
bool strings_match(const Strings *patterns, const char *text);
// The parts between any of the `separators`, empty ones included: always at least one.
Strings strings_split(const char *text, const char *separators);
// The strings from position `first` on. The caller frees it.
char *strings_join(const Strings *strings, size_t first, const char *separator);
Strings strings_copy(const Strings *strings);
void strings_sort(Strings *strings);
void strings_free(Strings *strings);
#define SCOPED_STRINGS __attribute__((cleanup(strings_free)))
