// The layer syntax: `conv in=1x64x56x56 out=64 k=3 pad=1`.
#pragma once

#include "layer/layer.h"

// The layer comes back complete.
bool spec_parse(const char *spec, Layer *layer, Error *error);
// The one spelling of the layer, without defaults: equal layers give equal text. Caller frees.
char *spec_format(const Layer *layer);
// `layer` with some fields replaced: "layout=byxf in_pad=none".
bool spec_change(const Layer *layer, const char *changes, Layer *changed, Error *error);
// The fields that turn `from` into `to`, for spec_change. The caller frees it.
char *spec_difference(const Layer *from, const Layer *to);
// A few words for a table: "3x3/2 64>128 56x56". The caller frees it.
char *spec_summary(const Layer *layer);
// The names of the fields that a kind takes.
void spec_field_names(LayerKind kind, Strings *names);
