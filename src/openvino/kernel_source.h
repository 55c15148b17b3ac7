// The OpenCL source that the plugin generates: several kernels to a program, each a template
// after the macros that fit it to one layer.
#pragma once

#include "base/vector.h"

Strings kernel_source_entry_points(const char *source);
// The first definition of each macro without parameters, as "NAME VALUE", and the template's name
// as "TEMPLATE NAME". Of those with parameters, only the activation's. Empty for another's kernel.
Strings kernel_source_macros(const char *source, const char *entry_point);
// NULL when it isn't defined.
const char *macros_find(const Strings *macros, const char *format, ...) PRINTF_LIKE(2, 3);
