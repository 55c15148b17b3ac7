// A source while its includes are put in place: shared by source.c, which walks the lines, and
// include.c, which finds the files.
#pragma once

#include "catalog/source/include_options.h"

typedef struct {
    char *name, *path; // as the #include has it, and where that led
    bool embedded;
    bool once;  // a later #include of it does nothing
    bool open;  // it is being read
    int branch; // in which it was last included
} Inclusion;

typedef struct {
    Kernel *kernel;
    IncludeOptions options; // and the source's own macros that name files
    Text text;
    uint64_t hash;
    int repeating; // while above 0, the text has been hashed before
    VECTOR(Inclusion) inclusions;
    VECTOR(int) branches; // of the #ifs that are open, each with a number of its own; 0 is none
    int branch_count;
    int expansions;
    Error *error;
} Assembly;

typedef struct {
    const char *path;
    bool embedded;
    // Only #include "FILE" leads to it, so such lines in it bring a file in only once.
    bool quoted_only;
} SourceFile;

// Appends text that counts for the fingerprint.
void assembly_append(Assembly *assembly, const char *format, ...) PRINTF_LIKE(2, 3);
void assembly_open_branch(Assembly *assembly);
bool assembly_append_file(Assembly *assembly, const SourceFile *file, const char *content);

typedef enum { INCLUDE_FAILED, INCLUDE_DONE, INCLUDE_NOT_FOUND } IncludeResult;

// `target` is what follows #include: "FILE", <FILE> or a macro.
IncludeResult assembly_include(Assembly *assembly, const SourceFile *from, const char *target);
