// .layers files: one `name: spec` a line.
#pragma once

#include "layer/list.h"

// `source` is a path or example:NAME. Errors name its line.
bool layers_file_read(const char *source, LayerList *layers, Error *error);
bool layers_file_parse(const char *text, const char *origin, LayerList *layers, Error *error);
// Appends "example:NAME" for each that is built in.
void layers_file_examples(Strings *sources);

// The layers as a file, keeping the comments and the unchanged lines of `old`, the text that they
// were read from, which may be empty. The caller frees it.
char *layers_file_format(const LayerList *layers, const char *old);
// `origin` is where the layers were read from, or NULL.
bool layers_file_write(const char *path, const LayerList *layers, const char *origin, Error *error);
