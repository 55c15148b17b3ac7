// What a kernel's text says about calling it. Unlike the question about the local size, all of this
// is a best guess, for a draft that a person checks.
#pragma once

#include "catalog/opencl_c/open_macros.h"
#include "catalog/opencl_c/parsed_source.h"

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

typedef struct {
    VECTOR(SignatureParameter) parameters;
    OpenMacros macros;
    int dimensions;
    bool has_loop;
    Strings required_size; // the expressions of reqd_work_group_size
    Strings local_array;   // those of the first __local array's sides
} KernelSignature;

// Why the program couldn't be read whole, or NULL.
const char *parsed_source_doubt(const ParsedSource *parsed);
Strings parsed_source_kernels(const ParsedSource *parsed);
// `entry` is among those. Of undecided branches it follows the first.
KernelSignature kernel_signature_read(const ParsedSource *parsed, const char *entry);
void kernel_signature_free(KernelSignature *signature);
