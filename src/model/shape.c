#include "model/shape.h"

#include "base/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool shape_check(const Shape *shape, Error *error)
{
    double count = 1;
    for (int i = 0; i < shape->rank; i++) {
        int64_t size = shape->size[i];
        if (size < 0 || size > INT32_MAX)
            return error_set(error, ERROR_INPUT, "%" PRId64 " is not a possible size", size);
        count *= (double)max_i64(size, 1);
    }
    return count <= 0x1p40 ||
           error_set(error, ERROR_INPUT, "%s is more than 2^40 elements", shape_text(shape).text);
}

int64_t shape_count(const Shape *shape)
{
    return shape_span(shape, 0, shape->rank);
}

int64_t shape_span(const Shape *shape, int first, int end)
{
    int64_t count = 1;
    for (int i = first; i < end; i++)
        count *= shape->size[i];
    return count;
}

bool shape_equal(const Shape *a, const Shape *b)
{
    return a->rank == b->rank && memcmp(a->size, b->size, a->rank * sizeof *a->size) == 0;
}

bool shape_is_dynamic(const Shape *shape)
{
    for (int i = 0; i < shape->rank; i++)
        if (shape->size[i] == SIZE_DYNAMIC)
            return true;
    return false;
}

void shape_append(Shape *shape, int64_t size)
{
    shape->size[shape->rank++] = size;
}

Shape shape_widen(const Shape *shape, int rank)
{
    Shape wide = {0};
    for (int i = shape->rank - rank; i < shape->rank; i++)
        shape_append(&wide, i < 0 ? 1 : shape->size[i]);
    return wide;
}

bool shape_broadcast(const Shape *a, const Shape *b, Shape *result)
{
    int rank = a->rank > b->rank ? a->rank : b->rank;
    Shape other = shape_widen(b, rank);
    *result = shape_widen(a, rank);
    for (int i = 0; i < rank; i++) {
        if (result->size[i] == 1)
            result->size[i] = other.size[i];
        else if (other.size[i] != 1 && other.size[i] != result->size[i])
            return false;
    }
    return true;
}

ShapeText shape_text(const Shape *shape)
{
    ShapeText result = {"a scalar"};
    size_t length = 0;
    for (int i = 0; i < shape->rank; i++) {
        length += (size_t)snprintf(result.text + length, sizeof result.text - length,
                                   shape->size[i] == SIZE_DYNAMIC ? "%s?" : "%s%" PRId64,
                                   i ? "x" : "", shape->size[i]);
    }
    return result;
}

bool shape_parse(const char *text, Shape *shape, Error *error)
{
    *shape = (Shape){0};
    SCOPED char *copy = xstrdup(text);
    for (char *sign = copy; (sign = strstr(sign, "×"));) { // two bytes in UTF-8
        sign[0] = 'x';
        sign[1] = ' ';
    }
    bool ok = true;
    for (char *word, *rest = copy; ok && (word = strsep(&rest, "xX,"));) {
        int64_t least = shape->rank < AXIS_Y; // a decoder's past is empty at first
        ok = shape->rank < MAX_RANK && number_parse_integer(text_trim(word), least, INT32_MAX,
                                                            &shape->size[shape->rank++], error);
    }
    if (!ok)
        return error_set(error, ERROR_USAGE, "'%s' is not a shape such as 1x3x224x224", text);
    return shape_check(shape, error);
}

Axis shape_tensor_axis(const Shape *shape, int axis)
{
    if (shape->rank == 1)
        return AXIS_F;
    return axis >= AXIS_X || (shape->rank == 3 && axis == 2) ? AXIS_X : (Axis)axis;
}

Tensor shape_to_tensor(const Shape *shape, DataType type)
{
    bool flat = shape->rank <= 2;
    Tensor tensor = {.type = type,
                     .layout = flat ? LAYOUT_BF : LAYOUT_BFYX,
                     .rank = flat ? 2 : 4,
                     .size = {1, 1, 1, 1}};
    for (int i = 0; i < shape->rank; i++)
        tensor.size[shape_tensor_axis(shape, i)] *= shape->size[i];
    return tensor;
}

Shape shape_of_tensor(const Tensor *tensor)
{
    Shape shape = {0};
    for (int i = 0; i < tensor->rank; i++)
        shape_append(&shape, tensor->size[i]);
    return shape;
}
