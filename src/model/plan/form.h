// The forms that a flow can be stored in: a layout, and zeros around its rows and columns.
#pragma once

#include "layer/tensor.h"

// A set of a flow's forms has a bit for each.
typedef uint64_t FormSet;
enum { MAX_FORMS = 64, FORM_DENSE = 0 };

// A flow's forms. The first is the dense one, and no two place the elements alike.
typedef VECTOR(Tensor) Forms;

// The position of the form that a layer's tensor has, which is added if it is new. Returns -1 when
// there is no room for it.
int forms_add(Forms *forms, const Tensor *tensor);
// Whether the buffer has zeros that kernels rely on and never write: padding, or unused lanes.
bool form_has_zeros(const Tensor *form);
// Of the padding in y and x.
bool form_pads_pixels(const Tensor *form);
bool form_pads_pixels_alike(const Tensor *a, const Tensor *b);
// Copies the layout and that padding.
void form_copy(Tensor *to, const Tensor *from);
// "b_fs_yx_fsv16 padded y1:1,x1:1". The caller frees it.
char *form_describe(const Tensor *form);
