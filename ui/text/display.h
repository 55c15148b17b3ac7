// Text as a terminal shows it, in the current locale.
#pragma once

#include "base/text.h"
#include "base/vector.h"

#define UTF8_LOCALE "C.UTF-8"

// Chooses the locale: the user's has a say only in whether a terminal gets UTF-8 or ASCII.
void display_start(bool on_terminal);
bool display_is_utf8(void);
// `unicode` in a UTF-8 locale, else `ascii`.
const char *display_symbol(const char *unicode, const char *ascii);
// Whether it changes the direction or the line of what follows, and so could disguise that.
bool display_reorders(wchar_t character);
// Appends UTF-8 `string` with those, control characters and invalid bytes as \xNN. With
// `keep_lines`, newlines and tabs pass.
void display_escape(const char *string, bool keep_lines, Text *text);
// The same as one line. The caller frees it.
char *display_escaped(const char *string);
// The columns that escaped text takes.
size_t display_width(const char *string);
// The bytes of escaped text that fit in `room` columns, and the columns that they take.
size_t display_fit(const char *string, int room, int *width);
// Where escaped text goes on after its first `width` columns.
const char *display_skip(const char *string, int width);
// Escapes the text, and breaks it at line ends and between words.
void display_wrap(const char *string, int width, Strings *lines);
// The caller frees it.
char *display_expand_tabs(const char *string);
