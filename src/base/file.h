// Whole files, and the user's data folder. Errors name the path.
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"

#define MEBIBYTE ((size_t)1 << 20)

bool file_exists(const char *path);
// Whether the name ends in ".json" or the like, in any case.
bool file_has_extension(const char *path, const char *extension);
// Whether the paths are equal, or lead to one file, which may not exist yet.
bool file_is_same(const char *a, const char *b);
// Appends the file's bytes, or refuses one of more than `limit`.
bool file_read(const char *path, size_t limit, Text *content, Error *error);
// A UTF-8 text file, without its byte-order mark. The caller frees it.
char *file_read_text(const char *path, size_t limit, Error *error);
// Until it is called with NULL, the files that this thread reads are added to `paths`.
void file_log_reads(Strings *paths);
// For a reader that opens its file by itself.
void file_log_read(const char *path);
// "-", /dev/stdout, or the file that the standard output goes to.
bool file_is_stdout(const char *path);
// A pipe, a device, or the program's own output: something to write to, but never to replace.
bool file_is_stream(const char *path);
// Leaves the old file or the new one, whatever happens. Follows symbolic links, keeps the file's
// permissions, and refuses a read-only file. A stream is simply written to.
bool file_write_atomic(const char *path, const char *bytes, size_t length, Error *error);
// Where `path` leads through symbolic links, even if nothing is there yet. The caller frees it.
char *file_follow_links(const char *path);
// Those that it creates for the data folder are private.
bool file_make_folders(const char *folder, Error *error);
// A new, private one in $TMPDIR, with `purpose` in its name. The caller removes and frees it.
char *file_make_temporary_folder(const char *purpose, Error *error);
// The caller frees it.
char *file_folder_of(const char *path);
// NAME in $XDG_DATA_HOME/tunescope. The folder may not exist yet. The caller frees it.
char *file_data_path(const char *name);
