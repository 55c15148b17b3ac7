// What the files of the ONNX reader share.
#pragma once

#include "model/graph.h"
#include "model/read/data_files.h"

#include <onnx.pb-c.h>

Element onnx_element(int64_t data_type);
// A tensor of a type that we can't read gets only its shape.
bool onnx_decode_tensor(const Onnx__TensorProto *tensor, DataFiles *files, Array *array,
                        Error *error);

// onnx_depth_limit.c. protobuf-c parses by recursion with no limit of its own, so a file must pass
// this first.

// Google's parsers, and so ONNX's own tools, stop at the same depth.
enum { MAX_NESTING = 100 };

// A damaged message is measured as far as it can be read; finding damage is the parser's job.
bool nesting_is_too_deep(const ProtobufCMessageDescriptor *type, const void *bytes, size_t length);

// If it is one of ONNX Runtime's fused operators, replaces it with the standard ones.
void onnx_spell_out_last_node(Graph *graph);
