// Telling OpenVINO's error messages, and files with one, from the names of layers.
#pragma once

#include "context/context.h"

// Whether the words are a file's path, and no layer or row.
bool words_name_file(const Context *context, const char *words);
// Whether they are a message, a file with one, or a stream, which is never looked into.
bool words_give_message(const Context *context, const char *words);
