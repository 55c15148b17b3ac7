// What a kernel's text says about calling it. Unlike the question about the local size, all of this
// is a best guess, for a draft that a person checks.
#pragma once

#include "catalog/opencl_c/open_macros.h"
#include "catalog/opencl_c/parameter.h"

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
