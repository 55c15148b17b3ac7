// The fields of the layer syntax: where each lives in a Layer, and its default.
#pragma once

#include "layer/layer.h"

#include <stddef.h>

// The forms that a value takes, which field_value.c reads and writes, with the C type of each.
typedef enum {
    FORM_INTEGER,    // int64_t
    FORM_REAL,       // float
    FORM_FLAG,       // bool
    FORM_NAME,       // an enum
    FORM_NAME_SET,   // uint32_t: names with commas
    FORM_PAIR,       // Pair: N or YxX
    FORM_PAD,        // Window: N, YxX or top,left,bottom,right
    FORM_SHAPE,      // Tensor
    FORM_PADDING,    // Tensor: y1:1,x1:1
    FORM_ACTIVATION, // Activation
    FORM_FORMULA,    // Formula
    FORM_AXIS_SET,   // uint32_t: letters
    FORM_AXIS_ORDER, // Axis[4]
    FORM_VIEW,       // StridedView: four pitches with commas, and +OFFSET
} ValueForm;

// `names` serves FORM_NAME and FORM_NAME_SET. The text is in lower case.
bool field_value_parse(ValueForm form, const Names *names, const char *text, void *value,
                       Error *error);
void field_value_format(ValueForm form, const Names *names, const void *value, Text *text);

typedef struct {
    const char *name;
    ValueForm form;
    size_t offset; // in a Layer
    const Names *names;
    bool required;
    bool of_tensor; // a version_2 key holds it in a tensor's text
    int input;      // the input that it describes, when that is a further one
    // For a member of Layer that only one kind has: its name in a manifest's expressions, and so
    // its macro. A real or a formula has only the macro.
    const char *variable;
} Field;

#define AT(member) offsetof(Layer, member)

enum { MAX_FIELDS = 64 };

// In the order of output. A default depends only on the fields before it.
typedef struct {
    Field items[MAX_FIELDS];
    size_t count;
} Fields;

const Fields *fields_of(LayerKind kind);
// False for a field of an input that the layer lacks.
bool field_applies(const Field *field, const Layer *layer);
bool field_parse(const Field *field, const char *text, Layer *layer, Error *error);
void field_format(const Field *field, const Layer *layer, Text *text);
// Of a further input. Only a kind that mixes types can have another.
DataType field_usual_type(const Layer *layer, int input);
// For a layer fresh from layer_init: sets a default that follows other fields.
void field_derive(const Field *field, Layer *layer);
// Whether a spec must state the field.
bool field_is_stated(const Field *field, const Layer *layer);
