// The -D options among a program's build options.
#pragma once

#include "base/vector.h"

// "NAME=VALUE" for each, in order. -DNAME gives NAME=1.
Strings defines_list(const char *options);
// The value that the last -D of that name gives, or NULL. The caller frees it.
char *defines_find(const char *options, const char *name);
// The options without any -D of that name. The caller frees it.
char *defines_remove(const char *options, const char *name);
