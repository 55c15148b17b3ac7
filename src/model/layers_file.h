// .layers files: one `name: spec` a line.
#pragma once

#include "layer/list.h"

// `source` is a path or example:NAME. Errors name its line.
bool layers_file_read(const char *source, LayerList *layers, Error *error);
bool layers_file_parse(const char *text, const char *origin, LayerList *layers, Error *error);
// Appends "example:NAME" for each that is built in.
void layers_file_examples(Strings *sources);
bool layers_file_write(const char *path, const LayerList *layers, Error *error);
