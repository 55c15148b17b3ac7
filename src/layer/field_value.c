#include "layer/field.h"

#include "base/number.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define malformed(error, form) error_set(error, ERROR_INPUT, "expected %s", form)

static const int activation_parameters[ACT_COUNT] = {
    [ACT_LEAKY] = 1, [ACT_CLAMP] = 2,        [ACT_ELU] = 1,
    [ACT_SELU] = 2,  [ACT_HARD_SIGMOID] = 2, [ACT_LINEAR] = 2,
};

// Reads up to four numbers; layer_complete checks their ranges. Returns how many, or 0.
static size_t parse_numbers(const char *text, const char *separator, int64_t numbers[4],
                            const char *form, Error *error)
{
    SCOPED_STRINGS Strings parts = strings_split(text, separator);
    size_t count = parts.count;
    if (count > 4)
        count = malformed(error, form);
    for (size_t i = 0; i < count; i++) {
        if (!number_parse_integer(parts.items[i], -INT32_MAX, INT32_MAX, &numbers[i], error)) {
            error_prefix(error, "expected %s", form);
            count = 0;
        }
    }
    return count;
}

static bool parse_real(const char *text, float *value, Error *error)
{
    double real;
    if (!number_parse_real(text, &real, error))
        return false;
    if (fabs(real) > FLT_MAX * (1 + 0x1p-25))
        return error_set(error, ERROR_INPUT, "%s is too large for a float", text);
    *value = strtof(text, NULL);
    return true;
}

static bool parse_pair(const char *text, const char *form, Pair *pair, Error *error)
{
    int64_t numbers[4];
    size_t count = parse_numbers(text, "x", numbers, form, error);
    if (count == 0 || count > 2)
        return count && malformed(error, form);
    *pair = (Pair){numbers[0], numbers[count - 1]};
    return true;
}

static bool parse_pad(const char *text, Window *window, Error *error)
{
    static const char form[] = "N, YxX or top,left,bottom,right";
    if (!strchr(text, ',')) {
        bool ok = parse_pair(text, form, &window->pad_before, error);
        window->pad_after = window->pad_before;
        return ok;
    }
    int64_t numbers[4];
    size_t count = parse_numbers(text, ",", numbers, form, error);
    if (count != 4)
        return count && malformed(error, form);
    window->pad_before = (Pair){numbers[0], numbers[1]};
    window->pad_after = (Pair){numbers[2], numbers[3]};
    return true;
}

static bool parse_shape(const char *text, Tensor *tensor, Error *error)
{
    static const char form[] = "BxFxYxX or BxF";
    tensor->size[AXIS_Y] = tensor->size[AXIS_X] = 1;
    tensor->rank = (int64_t)parse_numbers(text, "x", tensor->size, form, error);
    return tensor->rank == 2 || tensor->rank == 4 || (tensor->rank && malformed(error, form));
}

static int parse_axis(char letter, uint32_t *seen, Error *error)
{
    int axis = names_require(&axis_names, (char[]){letter, '\0'}, error);
    if (axis < 0)
        return -1;
    if (*seen & BIT(axis)) {
        error_set(error, ERROR_INPUT, "the axis %c is given twice", letter);
        return -1;
    }
    *seen |= BIT(axis);
    return axis;
}

static bool parse_axis_padding(const char *text, uint32_t *seen, Tensor *tensor, Error *error)
{
    static const char form[] = "an axis with before:after, as in y1:1,x1:1";
    if (!strchr(text, ':'))
        return malformed(error, form);
    int64_t numbers[4];
    int axis = parse_axis(text[0], seen, error);
    size_t count = axis < 0 ? 0 : parse_numbers(text + 1, ":", numbers, form, error);
    if (count != 2)
        return count && malformed(error, form);
    tensor->before[axis] = numbers[0];
    tensor->after[axis] = numbers[1];
    return true;
}

static bool parse_padding(const char *text, Tensor *tensor, Error *error)
{
    tensor_unpad(tensor);
    if (strcmp(text, "none") == 0)
        return true;
    SCOPED_STRINGS Strings parts = strings_split(text, ",");
    uint32_t seen = 0;
    bool ok = true;
    vector_each (part, &parts)
        ok = ok && parse_axis_padding(*part, &seen, tensor, error);
    return ok;
}

static bool parse_view(const char *text, StridedView *view, Error *error)
{
    static const char form[] =
        "pitches for b, f, y and x, and perhaps an offset, as in 0,8,96,1+32";
    *view = (StridedView){0};
    if (strcmp(text, "none") == 0)
        return true;
    SCOPED_STRINGS Strings parts = strings_split(text, "+");
    size_t count = parse_numbers(parts.items[0], ",", view->pitch, form, error);
    if (!count)
        return false;
    bool valid = count == AXIS_COUNT && parts.count <= 2, steps = false;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
        valid = valid && view->pitch[axis] >= 0;
        steps = steps || view->pitch[axis];
    }
    if (!valid || !steps)
        return malformed(error, form);
    return parts.count == 1 ||
           number_parse_integer(parts.items[1], 0, INT32_MAX, &view->offset, error);
}

static bool parse_activation(const char *text, Activation *activation, Error *error)
{
    SCOPED_STRINGS Strings parts = strings_split(text, ":");
    int function = names_require(&activation_names, parts.items[0], error);
    if (function < 0)
        return false;
    *activation = (Activation){.function = (ActivationFunction)function};
    int needed = activation_parameters[function];
    if ((int)parts.count != needed + 1)
        return error_set(error, ERROR_INPUT, "expected %s%s", parts.items[0],
                         function == ACT_CLAMP ? ":LO:HI"
                         : needed == 2         ? ":M:N"
                         : needed == 1         ? ":M"
                                               : " alone");
    if ((needed > 0 && !parse_real(parts.items[1], &activation->m, error)) ||
        (needed > 1 && !parse_real(parts.items[2], &activation->n, error)))
        return false;
    if (function == ACT_CLAMP && activation->m > activation->n)
        return error_set(error, ERROR_INPUT, "the lower bound %g is above the upper bound %g",
                         activation->m, activation->n);
    return true;
}

static bool parse_name_set(const char *text, const Names *names, uint32_t *set, Error *error)
{
    *set = 0;
    if (strcmp(text, "none") == 0)
        return true;
    SCOPED_STRINGS Strings parts = strings_split(text, ",");
    int position = 0;
    for (size_t i = 0; i < parts.count && position >= 0; i++)
        if ((position = names_require(names, parts.items[i], error)) >= 0)
            *set |= BIT(position);
    return position >= 0;
}

// `order` may be NULL.
static bool parse_axes(const char *text, uint32_t *set, Axis *order, Error *error)
{
    *set = 0;
    for (size_t i = 0; text[i]; i++) {
        int axis = parse_axis(text[i], set, error);
        if (axis < 0)
            return false;
        if (order)
            order[i] = (Axis)axis;
    }
    return !order || strlen(text) == AXIS_COUNT || malformed(error, "all four axes, as in byxf");
}

bool field_value_parse(ValueForm form, const Names *names, const char *text, void *value,
                       Error *error)
{
    static const char *const answers[] = {"no", "yes"};
    int position;
    switch (form) {
    case FORM_INTEGER:
        return number_parse_integer(text, 1, INT32_MAX, value, error);
    case FORM_REAL:
        return parse_real(text, value, error);
    case FORM_FLAG:
        position = names_require(&(Names)NAMES("answer", answers), text, error);
        *(bool *)value = position == 1;
        return position >= 0;
    case FORM_NAME:
        position = names_require(names, text, error);
        *(unsigned *)value = position < 0 ? 0 : (unsigned)position;
        return position >= 0;
    case FORM_NAME_SET:
        return parse_name_set(text, names, value, error);
    case FORM_PAIR:
        return parse_pair(text, "N or YxX", value, error);
    case FORM_PAD:
        return parse_pad(text, value, error);
    case FORM_SHAPE:
        return parse_shape(text, value, error);
    case FORM_PADDING:
        return parse_padding(text, value, error);
    case FORM_VIEW:
        return parse_view(text, value, error);
    case FORM_ACTIVATION:
        return parse_activation(text, value, error);
    case FORM_FORMULA:
        return formula_parse(text, value, error);
    case FORM_AXIS_SET:
        return parse_axes(text, value, NULL, error);
    default:
        return parse_axes(text, &(uint32_t){0}, value, error);
    }
}

static void format_pair(Pair pair, Text *text)
{
    text_printf(text, "%" PRId64, pair.y);
    if (pair.x != pair.y)
        text_printf(text, "x%" PRId64, pair.x);
}

static void format_pad(const Window *window, Text *text)
{
    Pair before = window->pad_before, after = window->pad_after;
    if (before.y == after.y && before.x == after.x)
        format_pair(before, text);
    else
        text_printf(text, "%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64, before.y, before.x,
                    after.y, after.x);
}

static void format_view(const StridedView *view, Text *text)
{
    if (!tensor_is_view(&(Tensor){.view = *view})) {
        text_append(text, "none");
        return;
    }
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
        text_printf(text, "%s%" PRId64, axis ? "," : "", view->pitch[axis]);
    if (view->offset)
        text_printf(text, "+%" PRId64, view->offset);
}

static void format_activation(const Activation *activation, Text *text)
{
    text_append(text, activation_names.names[activation->function]);
    for (int i = 0; i < activation_parameters[activation->function]; i++) {
        text_append(text, ":");
        format_float(i ? activation->n : activation->m, text);
    }
}

static void format_set(const Names *names, uint32_t set, const char *separator, Text *text)
{
    for (size_t i = 0; i < names->count; i++)
        if (set & BIT(i))
            text_printf(text, "%s%s", set & (BIT(i) - 1) ? separator : "", names->names[i]);
    if (!set)
        text_append(text, "none");
}

void field_value_format(ValueForm form, const Names *names, const void *value, Text *text)
{
    switch (form) {
    case FORM_INTEGER:
        text_printf(text, "%" PRId64, *(const int64_t *)value);
        break;
    case FORM_REAL:
        format_float(*(const float *)value, text);
        break;
    case FORM_FLAG:
        text_append(text, *(const bool *)value ? "yes" : "no");
        break;
    case FORM_NAME:
        text_append(text, names->names[*(const unsigned *)value]);
        break;
    case FORM_NAME_SET:
        format_set(names, *(const uint32_t *)value, ",", text);
        break;
    case FORM_PAIR:
        format_pair(*(const Pair *)value, text);
        break;
    case FORM_PAD:
        format_pad(value, text);
        break;
    case FORM_SHAPE:
        tensor_append_shape(value, text);
        break;
    case FORM_PADDING:
        tensor_append_padding(value, text);
        break;
    case FORM_VIEW:
        format_view(value, text);
        break;
    case FORM_ACTIVATION:
        format_activation(value, text);
        break;
    case FORM_FORMULA:
        formula_format(value, text);
        break;
    case FORM_AXIS_SET:
        format_set(&axis_names, *(const uint32_t *)value, "", text);
        break;
    case FORM_AXIS_ORDER:
        for (int i = 0; i < AXIS_COUNT; i++)
            text_append(text, axis_names.names[((const Axis *)value)[i]]);
    }
}
