// Reads the fields of a command's data. A field that is missing, null or of another type gives "",
// 0, false or NULL. While the tests run, a missing or mistyped one is also reported, so that a
// renderer can't go on printing 0 for a field that its command has renamed.
#pragma once

#include "base/json.h"

// Whether TUNESCOPE_FIELD_LOG names a file. Each report appends a line to it.
bool data_is_checked(void);

// Fields that the command always gives, if only as null.
const cJSON *data_get(const cJSON *object, const char *name);
const char *data_string(const cJSON *object, const char *name);
double data_number(const cJSON *object, const char *name);
int64_t data_integer(const cJSON *object, const char *name);
bool data_bool(const cJSON *object, const char *name);

// Fields that it may leave out. `object` may be NULL.
const cJSON *optional_get(const cJSON *object, const char *name);
const char *optional_string(const cJSON *object, const char *name);
double optional_number(const cJSON *object, const char *name);
int64_t optional_integer(const cJSON *object, const char *name);
bool optional_bool(const cJSON *object, const char *name);
