// Translates OpenVINO's operations into the graph's operators, which are ONNX's.
#pragma once

#include "model/graph.h"

Element ir_element(const char *name);
// An attribute, from its text: numbers, a truth value or a word.
void ir_add_attribute(Node *node, Pool *pool, const char *name, const char *text);
// Renames the operation, and reorders its inputs where the two formats differ. `version` is the
// layer's, as in "opset8".
void ir_translate(Node *node, const char *version, Pool *pool);

// ir_attributes.c. OpenVINO reads the attributes that an operation defines and passes over the
// rest, and Model Optimizer left many others in its files.

// Whether OpenVINO is known to pass over the attribute. `version` is the layer's, as in "opset8".
bool ir_attribute_is_leftover(const char *type, const char *version, const char *name);
