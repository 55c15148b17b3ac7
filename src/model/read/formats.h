// What read.c asks of each format. A format that the build left out refuses with the reason.
#pragma once

#include "model/graph.h"

// Refuses a file that only stands for one that Git LFS has yet to fetch.
bool read_check_fetched(const char *path, const Text *content, Error *error);

bool onnx_read_model(const char *path, const Text *content, Graph *graph, Error *error);
bool onnx_read_tensor(const char *path, const Text *content, Pool *pool, Array *array, char **name,
                      Error *error);
bool onnx_write_tensor(const Array *array, const char *name, Text *content, Error *error);

bool ir_read_model(const char *path, const Text *content, Graph *graph, Error *error);

bool npy_recognizes(const Text *content);
bool npy_read(const Text *content, Pool *pool, Array *array, Error *error);
// Leaves of the file only its elements, in their own type, little-endian and in C's order.
bool npy_unwrap(Text *content, Element *element, Error *error);
void npy_write(const Array *array, Text *content);
