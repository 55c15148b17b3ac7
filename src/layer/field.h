// The fields of the layer syntax: which kinds take each, where it lives, and its default.
#pragma once

#include "layer/field_value.h"

typedef struct {
    const char *name;
    uint32_t kinds;
    ValueForm form;
    size_t offset; // in a Layer
    const Names *names;
    enum { FIELD_OPTIONAL, FIELD_REQUIRED } need;
    bool of_tensor; // a version_2 key holds it in a tensor's text
    int input;      // the input that it describes, when that is a further one
} Field;

// In the order of output. A default depends only on the fields before it.
extern const Field fields[];
extern const size_t field_count;
enum { MAX_FIELDS = 64 };

bool field_applies(const Field *field, const Layer *layer);
bool field_is_required(const Field *field, const Layer *layer);
bool field_parse(const Field *field, const char *text, Layer *layer, Error *error);
void field_format(const Field *field, const Layer *layer, Text *text);
// For a layer fresh from layer_init: sets a default that follows other fields.
void field_derive(const Field *field, Layer *layer);
// Whether a spec must state the field.
bool field_is_stated(const Field *field, const Layer *layer);
