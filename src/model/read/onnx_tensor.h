// ONNX's TensorProto.
#pragma once

#include "model/array.h"

#include <onnx.pb-c.h>

Element onnx_element(int64_t data_type);
// `path` is the file that holds the tensor; external data lies in its folder. A tensor of a type
// that we can't read gets only its shape.
bool onnx_decode_tensor(const Onnx__TensorProto *tensor, const char *path, Pool *pool, Array *array,
                        Error *error);
