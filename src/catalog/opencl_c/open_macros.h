// The macros that a source leaves to its build's options.
#pragma once

#include "catalog/opencl_c/token.h"

typedef enum {
    OPEN_NUMBER, // code uses it, and nothing defines it
    OPEN_TYPE,
    OPEN_CONDITION, // #if tests its value
    OPEN_SWITCH,    // #ifdef tests it
    OPEN_DEFAULT,   // #ifndef gives it a value
} OpenMacroKind;

// One that the build's options may define.
typedef struct {
    char *name;
    OpenMacroKind kind;
    char *fallback; // for OPEN_DEFAULT
} OpenMacro;

typedef VECTOR(OpenMacro) OpenMacros;

// `code` has the whole program, since all of it must compile.
void open_macros_find(const Symbols *symbols, const SourceTokens *code, OpenMacros *macros);
