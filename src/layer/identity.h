// How clDNN and OpenVINO name a concrete layer in a tuning cache. The caller frees every string.
#pragma once

#include "layer/layer.h"

// The parameter text, and its hash, which keys flat and version_1 entries.
char *identity_params(const Layer *layer);
uint64_t identity_hash(const Layer *layer);
// The parameter text as releases before 2020 spelt it for a convolution with groups; NULL for a
// layer that they spelt like today.
char *identity_old_params(const Layer *layer);

// Types and layouts as keys spell them.
extern const Names identity_type_names;
enum { LAYOUT_SPELLING_BYTES = 32 };
void identity_spell_layout(Layout layout, bool for_hash, char spelling[LAYOUT_SPELLING_BYTES]);

// A piece of the parameter text, for searches that build it step by step.
void identity_append_activation(const Activation *activation, Text *text);

// The section that holds the layer under version_2: "CONVOLUTION".
const char *identity_kind(const Layer *layer);
// The version_2 key.
char *identity_key(const Layer *layer);
// As release 0.1 spelt it, with the zero points at the end.
char *identity_old_key(const Layer *layer);
// Whether it is two tensors and no more. In a cache that is an fc, but OpenVINO's messages spell
// many kinds so.
bool identity_key_is_bare(const char *key);
// The layer that a version_2 key names, with bias=yes and act=none. `kind` is its section; with
// NULL, the key's form decides.
bool identity_parse_key(const char *kind, const char *key, Layer *layer, Error *error);
