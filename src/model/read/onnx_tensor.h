// ONNX's TensorProto.
#pragma once

#include "model/read/data_files.h"

#include <onnx.pb-c.h>

Element onnx_element(int64_t data_type);
// A tensor of a type that we can't read gets only its shape.
bool onnx_decode_tensor(const Onnx__TensorProto *tensor, DataFiles *files, Array *array,
                        Error *error);
