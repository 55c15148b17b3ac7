// A line from a prompt, or from -c.
#pragma once

#include "base/shell_words.h"

// Whether it is one of OpenVINO's error messages, pasted with no quotes around it.
bool typed_line_is_message(const char *line);
// As words_split, but such a message becomes one `explain`, whatever quotes and `;` it holds.
bool typed_line_split(const char *line, Statements *statements);
