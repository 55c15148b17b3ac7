// Says OpenVINO's operations in the graph's words, which are ONNX's.
#pragma once

#include "model/graph.h"

Element ir_element(const char *name);
// An attribute, from its text: numbers, a truth value or a word.
void ir_add_attribute(Node *node, Pool *pool, const char *name, const char *text);
// Renames the operation, and reorders its inputs where the two formats differ. `version` is the
// layer's, as in "opset8".
void ir_translate(Node *node, const char *version, Pool *pool);
