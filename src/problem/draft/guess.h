// The guesses of a draft, as the members of a problem's JSON.
#pragma once

#include "base/json.h"
#include "catalog/opencl_c/signature.h"

typedef struct {
    const KernelSignature *signature;
    const char *local_size_use; // NULL if the local size is free
    Strings *to_check;
    cJSON *size, *tunables, *constraints, *buffers, *stage;
    char *extents[3], *local[3]; // expressions, for each dimension
    char *count;                 // of a buffer's elements
} Guesses;

// guess_launch.c: the size's variables, the tunables, and the global and local sizes.
void guess_launch(Guesses *guesses);
// Whether the parameter is one of the size's variables.
bool guess_is_variable(const SignatureParameter *parameter);
// `wanted`, made unlike every name in the draft and the signature. The caller frees it.
char *guess_free_name(const Guesses *guesses, const char *wanted);

// guess_arguments.c: after those, the buffers and the arguments.
void guess_arguments(Guesses *guesses);
