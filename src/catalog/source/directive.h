// The preprocessor directives of an OpenCL C file, as far as putting includes in place needs them.
#pragma once

#include "base/text.h"

// A zeroed one is at the start of a file.
typedef struct {
    bool in_comment, continued; // at the end of the latest line
    Text code;
    // Of the latest line, without comments; both are empty unless it is a directive.
    char word[16];    // "include"
    const char *rest; // "<gain.h>"
} DirectiveReader;

void directive_read(DirectiveReader *reader, const char *line);
bool directive_is_pragma_once(const DirectiveReader *reader);
void directive_reader_free(DirectiveReader *reader);
// Past the string or character literal that starts here.
const char *directive_skip_literal(const char *at);
// How many of the first characters form a C name.
size_t directive_name_length(const char *text);
// The FILE of a text that starts with "FILE" or <FILE>, or NULL. The caller frees it.
char *directive_file_name(const char *text);
