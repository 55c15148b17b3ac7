// The files beside a model that hold its constants: ONNX's external data, and IR's .bin.
#pragma once

#include "base/map.h"
#include "model/array.h"

typedef struct {
    const char *model; // its path
    Pool *pool;
    // Exporters store equal constants once, so a part that is named again is shared.
    Map parts;
    VECTOR(void *) decoded;
    Map bytes_taken; // from each file
} DataFiles;

typedef struct {
    const char *path;
    int64_t offset, length;
    Element element;
} DataPart;

// The real path of a file that the model names. It must lie in the model's folder or below it. The
// caller frees it.
char *data_files_locate(const DataFiles *files, const char *location, Error *error);
// As array_decode.
bool data_files_decode(DataFiles *files, const DataPart *part, Array *array, Error *error);
void data_files_free(DataFiles *files);
