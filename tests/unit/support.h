// What every unit test program shares.
#pragma once

#include "layer/layer.h"

#include <check.h>
#include <string.h>

// Each test file defines this, and adds its tests to `tests`.
void add_tests(TCase *tests);

#define assert_ok(call, error) ck_assert_msg(call, "%s", (error).message)
#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part) != NULL, "'%s' is not in '%s'", part, text)

Layer layer_from(const char *spec);
// A path in a folder that is removed after the program's tests. The caller frees it.
char *scratch_path(const char *name);
// Writes the file there. The caller frees its path.
char *scratch_file(const char *name, const char *content);
void scratch_create(void);
void scratch_remove(void);
