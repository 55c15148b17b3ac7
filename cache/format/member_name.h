// The names of keys and sections, between a cache's text and C strings. A name with a NUL in it
// would pass for a shorter one, so it is held with its escapes, as is one that looks like such a
// name.
#pragma once

#include <stddef.h>

// Of the JSON string that has `written` between its quotes, and that cJSON reads as `decoded`. The
// caller frees it.
char *member_name_from_json(const char *written, size_t length, const char *decoded);
// With its quotes. The caller frees it.
char *member_name_to_json(const char *name);
