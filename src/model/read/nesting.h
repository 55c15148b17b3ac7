// Measures how deeply a protobuf message nests. protobuf-c parses by recursion with no limit of its
// own, so a file must pass this first.
#pragma once

#include <protobuf-c/protobuf-c.h>
#include <stdbool.h>

// Google's parsers, and so ONNX's own tools, stop at the same depth.
enum { MAX_NESTING = 100 };

// A damaged message is measured as far as it can be read; finding damage is the parser's job.
bool nesting_is_too_deep(const ProtobufCMessageDescriptor *type, const void *bytes, size_t length);
