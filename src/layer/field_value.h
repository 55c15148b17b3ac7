// The forms that a field's value takes in the layer syntax, read and written.
#pragma once

#include "layer/layer.h"

// Each names the C type that it reads into.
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
    FORM_AXIS_SET,   // uint32_t: letters
    FORM_AXIS_ORDER, // Axis[4]
} ValueForm;

// `names` serves FORM_NAME and FORM_NAME_SET. The text is in lower case.
bool field_value_parse(ValueForm form, const Names *names, const char *text, void *value,
                       Error *error);
void field_value_format(ValueForm form, const Names *names, const void *value, Text *text);
