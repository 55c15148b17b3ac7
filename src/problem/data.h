// The contents of a problem's buffers: seeded, constant, or from a file.
#pragma once

#include "problem/problem.h"

// A .npy file's values in the memory's type, or any other file's bytes. They must fill the memory,
// unless it has no size yet.
bool data_read_file(const char *path, const Memory *memory, Text *content, Error *error);
// `seed` varies the random data.
bool data_fill(const BufferData *data, const Memory *memory, uint64_t seed, char *content,
               Error *error);
