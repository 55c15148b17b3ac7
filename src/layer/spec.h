// The layer syntax: `conv in=1x64x56x56 out=64 k=3 pad=1`.
#pragma once

#include "layer/layer.h"

enum { MAX_SPEC_BYTES = 1 << 16 }; // of a spec or a key

// The layer comes back complete.
bool spec_parse(const char *spec, Layer *layer, Error *error);
// The one spelling of the layer, without defaults: equal layers give equal text. Caller frees.
char *spec_format(const Layer *layer);
// Whether the two have the same spec.
bool spec_equal(const Layer *a, const Layer *b);
// `layer` with some fields replaced: "layout=byxf in_pad=none".
bool spec_change(const Layer *layer, const char *changes, Layer *changed, Error *error);
// The fields that turn `from` into `to`, of the same kind, for spec_change. The caller frees it.
char *spec_difference(const Layer *from, const Layer *to);
// A few words for a table: "3x3/2 64>128 56x56". The caller frees it.
char *spec_summary(const Layer *layer);
// What a person typed, in the form that the parser reads: lower case, x for the multiplication
// sign, and one space between words but none inside a value. The caller frees it.
char *spec_tidy(const char *text);
// Whether the text starts with a kind, as a spec does and a name or a list of changes doesn't.
bool spec_has_kind(const char *text);
// The names of the fields that a kind takes.
void spec_field_names(LayerKind kind, Strings *names);
