// A function that can fail returns false or NULL, and describes the cause in an Error.
#pragma once

#include "base/alloc.h"

#include <stdbool.h>

typedef enum {
    ERROR_USAGE,       // a wrong command, option or argument
    ERROR_INPUT,       // a wrong spec or file content
    ERROR_IO,          // the system refused
    ERROR_DEVICE,      // no device, or one that can't do this
    ERROR_INTERRUPTED, // cancelled by the user
} ErrorCode;

typedef struct {
    ErrorCode code;
    char message[2048];
} Error;

// For a caller that only asks whether a call succeeds.
#define IGNORE_ERROR (&(Error){0})

// These return false, so that `return error_set(...)` ends a failing function.
bool error_set(Error *error, ErrorCode code, const char *format, ...) PRINTF_LIKE(3, 4);
// An ERROR_IO that ends with the description of errno.
bool error_errno(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);
// Puts "CONTEXT: " before the message.
bool error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// The `code` field of a JSON error.
const char *error_code_name(ErrorCode code);
