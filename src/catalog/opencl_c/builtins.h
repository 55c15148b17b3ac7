// The names that OpenCL C and its drivers give a meaning.
#pragma once

#include <stdbool.h>

typedef enum {
    BUILTIN_NONE,
    BUILTIN_KEYWORD,
    BUILTIN_QUALIFIER,
    BUILTIN_TYPE,
    BUILTIN_FUNCTION, // or an attribute
    BUILTIN_MACRO,    // a name that a driver may define
} BuiltinKind;

typedef struct {
    BuiltinKind kind;
    // How it ties a result to the local size, such as "a barrier". For a function, a call does.
    const char *local_size_use;
} BuiltinInfo;

BuiltinInfo builtin_find(const char *name);
// Whether some driver could have a function of that name, which builtin_find doesn't know.
bool builtin_may_be_extension(const char *name);
