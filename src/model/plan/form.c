#include "model/plan/form.h"

// Whether the elements lie in b, f, y, x order without gaps, as 1x64x1x1 does in any layout.
static bool is_dense(const Tensor *tensor)
{
    Strides strides = tensor_strides(tensor);
    bool dense = strides.elements == tensor_count(tensor);
    int64_t pitch = 1;
    for (int axis = AXIS_X; axis >= AXIS_B; pitch *= tensor->size[axis--]) {
        int64_t second =
            strides_index(&strides, axis == AXIS_B, axis == AXIS_F, axis == AXIS_Y, axis == AXIS_X);
        dense = dense && (tensor->size[axis] == 1 || second == pitch);
    }
    return dense;
}

int forms_add(Forms *forms, const Tensor *tensor)
{
    // A crop's padding is the rest of its flow.
    Tensor form = *tensor;
    form.size[AXIS_F] += form.before[AXIS_F] + form.after[AXIS_F];
    form.before[AXIS_F] = form.after[AXIS_F] = 0;
    if (forms->count && is_dense(&form))
        return FORM_DENSE;
    for (size_t i = 0; i < forms->count; i++)
        if (tensor_equal(&forms->items[i], &form))
            return (int)i;
    if (forms->count == MAX_FORMS)
        return -1;
    vector_push(forms, form);
    return (int)forms->count - 1;
}

bool form_has_zeros(const Tensor *form)
{
    return tensor_strides(form).elements != tensor_count(form);
}

bool form_pads_pixels_alike(const Tensor *a, const Tensor *b)
{
    bool same = true;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++)
        same = same && a->before[axis] == b->before[axis] && a->after[axis] == b->after[axis];
    return same;
}

bool form_pads_pixels(const Tensor *form)
{
    return !form_pads_pixels_alike(form, &(Tensor){0});
}

void form_copy(Tensor *to, const Tensor *from)
{
    to->layout = from->layout;
    for (Axis axis = AXIS_Y; axis <= AXIS_X; axis++) {
        to->before[axis] = from->before[axis];
        to->after[axis] = from->after[axis];
    }
}

char *form_describe(const Tensor *form)
{
    Text text = {0};
    text_append(&text, layout_names.names[form->layout]);
    if (tensor_padded(form)) {
        text_append(&text, " padded ");
        tensor_append_padding(form, &text);
    }
    return text_take(&text);
}
