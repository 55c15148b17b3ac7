// One of a kernel's parameters: its type, and what the kernel does with it.
#pragma once

#include "catalog/opencl_c/token_range.h"

typedef enum {
    PARAMETER_VALUE,
    PARAMETER_BUFFER,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER
} ParameterKind;

typedef struct {
    char *name;
    ParameterKind kind;
    // A built-in type such as "uint4", or the members of a struct. A name that leads to neither is
    // kept. An image has that of its pixels.
    Strings types;
    bool is_struct;
    bool read, written;
    int bounds; // the dimension whose global id it is compared with, or -1
} SignatureParameter;

// `body` starts with the bracket that closes the parameters.
SignatureParameter parameter_read(const ParsedSource *parsed, TokenRange range, TokenRange body);
