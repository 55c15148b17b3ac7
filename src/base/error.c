#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>

// Takes `message`. It is built apart from the error, so arguments may point into the old message.
static bool store(Error *error, ErrorCode code, Text *message)
{
    size_t length = text_whole_characters(text_view(message), sizeof error->message - 1);
    memcpy(error->message, text_view(message), length);
    error->message[length] = '\0';
    error->code = code;
    text_free(message);
    return false;
}

bool error_set(Error *error, ErrorCode code, const char *format, ...)
{
    Text message = {0};
    text_printf_arguments(&message, format);
    return store(error, code, &message);
}

bool error_errno(Error *error, const char *format, ...)
{
    const char *cause = strerror(errno);
    Text message = {0};
    text_printf_arguments(&message, format);
    text_printf(&message, ": %s", cause);
    return store(error, ERROR_IO, &message);
}

bool error_prefix(Error *error, const char *format, ...)
{
    Text message = {0};
    text_printf_arguments(&message, format);
    text_printf(&message, ": %s", error->message);
    return store(error, error->code, &message);
}

const char *error_code_name(ErrorCode code)
{
    static const char *const names[] = {
        [ERROR_USAGE] = "usage",   [ERROR_INPUT] = "bad_input",         [ERROR_IO] = "io",
        [ERROR_DEVICE] = "device", [ERROR_INTERRUPTED] = "interrupted",
    };
    return names[code];
}
