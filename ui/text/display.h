// Text as a terminal shows it, in the current locale.
#pragma once

#include "base/text.h"

bool display_is_utf8(void);
// `unicode` in a UTF-8 locale, else `ascii`.
const char *display_symbol(const char *unicode, const char *ascii);
// Appends UTF-8 `string` with control characters and invalid bytes as \xNN. With `keep_lines`,
// newlines and tabs pass.
void display_escape(const char *string, bool keep_lines, Text *text);
// The columns that escaped text takes.
size_t display_width(const char *string);
