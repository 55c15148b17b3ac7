// What cJSON lacks: errors with a place and a cause, and short ways to read and build objects.
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/vector.h"

#include <cJSON.h>
#include <stdint.h>

#define SCOPED_JSON __attribute__((cleanup(json_delete_scoped)))
static inline void json_delete_scoped(cJSON **item)
{
    cJSON_Delete(*item);
}

// Parses the whole of `text`. The error starts with "ORIGIN:LINE:COLUMN".
cJSON *json_parse(const char *text, const char *origin, Error *error);
// Says that `text`, of `length` bytes, stops being JSON at `offset`. Returns false.
bool json_syntax_error(const char *text, size_t length, size_t offset, const char *origin,
                       Error *error);

// Prints the tree without white space, and deletes it. The caller frees the text.
char *json_finish(cJSON *root);
// Writes it indented, as file_write_atomic does.
bool json_write_file(const char *path, const cJSON *root, Error *error);

// Declares `item` as each element of an array, or member of an object, in turn. NULL has none.
#define json_each(item, parent) \
    for (const cJSON *(item) = cJSON_GetArrayItem(parent, 0); (item); (item) = (item)->next)

// Members, by their exact name. One that is missing or of another type gives "", 0 or false.
cJSON *json_get(const cJSON *object, const char *name);
const char *json_string(const cJSON *object, const char *name);
double json_number(const cJSON *object, const char *name);
int64_t json_integer(const cJSON *object, const char *name);
bool json_bool(const cJSON *object, const char *name);
// Whether the item is a whole number that a double holds exactly.
bool json_is_integer(const cJSON *item);

// A NULL string is added as null.
void json_add_string(cJSON *object, const char *name, const char *value);
// Frees `value`.
void json_add_owned(cJSON *object, const char *name, char *value);
void json_add_integer(cJSON *object, const char *name, int64_t value);
void json_add_integers(cJSON *object, const char *name, const int64_t *values, size_t count);
// Rounded to six significant digits, as measurements deserve.
void json_add_real(cJSON *object, const char *name, double value);
void json_add_strings(cJSON *object, const char *name, const Strings *strings);
// A list of the names whose bit is set.
void json_add_set(cJSON *object, const char *name, const Names *names, uint64_t set);
// Moves every member of `from` to the end of `to`.
void json_move_members(cJSON *from, cJSON *to);
// Appends a new, empty object to `array` and returns it.
cJSON *json_append_object(cJSON *array);
