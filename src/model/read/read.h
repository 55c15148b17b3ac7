// The readers of model files and tensor files. Their errors start with the file's path.
#pragma once

#include "model/graph.h"

// By the name's ending: .onnx or .xml.
bool read_is_model(const char *path);
// The graph comes back sorted. It must be freed after a failure too.
bool read_model(const char *path, Graph *graph, Error *error);

// A .npy file, or an ONNX TensorProto. `name` gets the name that the file gives it, or NULL.
bool read_tensor(const char *path, Pool *pool, Array *array, char **name, Error *error);
// Refuses a path that ends in neither .npy nor .pb, or whose folder is missing.
bool write_tensor_check(const char *path, Error *error);
bool write_tensor(const char *path, const Array *array, const char *name, Error *error);
