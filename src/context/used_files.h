// The files that are in use, so that no output replaces one.
#pragma once

#include "context/context.h"

typedef enum { CONTENT_OTHER, CONTENT_CACHE, CONTENT_JOURNAL, CONTENT_LAYERS } FileContent;

typedef struct {
    char *path;
    const char *role; // for the error: "the open cache"
    FileContent content;
} UsedFile;

typedef VECTOR(UsedFile) UsedFiles;

// What is open, and the output itself if it is a tuned cache. It may list the devices.
UsedFiles context_used_files(Context *context, const char *output, FileContent content);
// `path` may be NULL.
void used_files_add(UsedFiles *files, const char *path, const char *role, FileContent content);
void used_files_add_all(UsedFiles *files, const Strings *paths, const char *role,
                        FileContent content);
// Refuses an output that is one of the files, unless it `updates` one with its kind of content.
// Frees the files.
bool used_files_check(UsedFiles *files, const char *output, FileContent content, bool updates,
                      Error *error);
