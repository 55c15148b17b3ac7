#include "model/array.h"

#include <math.h>
#include <string.h>

// A few bytes of a model can ask for a constant of any size.
#define MOST_POOL_BYTES ((size_t)8 << 30)

void pool_free(Pool *pool)
{
    vector_each (block, &pool->blocks)
        free(*block);
    vector_free(&pool->blocks);
    pool->bytes = 0;
}

size_t element_bytes(Element element)
{
    static const size_t bytes[ELEMENT_OTHER + 1] = {
        [ELEMENT_F32] = 4, [ELEMENT_F16] = 2, [ELEMENT_BF16] = 2, [ELEMENT_F64] = 8,
        [ELEMENT_I8] = 1,  [ELEMENT_U8] = 1,  [ELEMENT_I16] = 2,  [ELEMENT_U16] = 2,
        [ELEMENT_I32] = 4, [ELEMENT_U32] = 4, [ELEMENT_I64] = 8,  [ELEMENT_U64] = 8,
    };
    return bytes[element];
}

bool element_is_integer(Element element)
{
    return element >= ELEMENT_I8 && element <= ELEMENT_U64;
}

size_t array_bytes(const Array *array)
{
    return (size_t)array_count(array) * (array->integer ? sizeof(int64_t) : sizeof(float));
}

static void take_block(Pool *pool, Array *array)
{
    array->data = xcalloc(array_bytes(array) + 1, 1);
    pool->bytes += array_bytes(array);
    vector_push(&pool->blocks, array->data);
}

bool array_allocate(Pool *pool, Array *array, Error *error)
{
    if (!shape_check(&array->shape, error))
        return false;
    if (pool->bytes + array_bytes(array) > MOST_POOL_BYTES) {
        return error_set(error, ERROR_INPUT, "with %s more elements, the tensors exceed %zu GiB",
                         shape_text(&array->shape).text, MOST_POOL_BYTES >> 30);
    }
    take_block(pool, array);
    return true;
}

Array array_list(Pool *pool, size_t count, bool integer)
{
    Array array = {{1, {(int64_t)count}}, integer};
    take_block(pool, &array);
    return array;
}

static double from_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023), sign = bits >> 15 ? -1 : 1;
    if (exponent == 31)
        return bits & 1023 ? NAN : sign * INFINITY;
    return sign * (exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24));
}

static void decode_element(Array *array, int64_t index, Element element, const char *bytes)
{
    union {
        uint64_t bits;
        double f64;
    } wide = {0};
    memcpy(&wide.bits, bytes, element_bytes(element));
    if (element == ELEMENT_F64) {
        array_set_real(array, index, wide.f64);
    } else if (element == ELEMENT_F16) {
        array_set_real(array, index, from_half(wide.bits));
    } else if (element == ELEMENT_BF16) {
        uint32_t bits = (uint32_t)wide.bits << 16;
        memcpy((float *)array->data + index, &bits, sizeof bits);
    } else {
        array_set_integer(array, index,
                          element == ELEMENT_I8    ? (int8_t)wide.bits
                          : element == ELEMENT_I16 ? (int16_t)wide.bits
                          : element == ELEMENT_I32 ? (int32_t)wide.bits
                                                   : (int64_t)wide.bits);
    }
}

bool array_decode(Pool *pool, Array *array, Element element, const void *bytes, size_t length,
                  Error *error)
{
    if (!shape_check(&array->shape, error))
        return false;
    int64_t count = array_count(array);
    size_t size = element_bytes(element);
    if (length != (size_t)count * size) {
        return error_set(error, ERROR_INPUT,
                         "its data has the wrong size: %zu bytes, where %s takes %zu", length,
                         shape_text(&array->shape).text, (size_t)count * size);
    }
    array->integer = element_is_integer(element);
    if (!array_allocate(pool, array, error))
        return false;
    if (element == ELEMENT_F32 && length)
        memcpy(array->data, bytes, length);
    for (int64_t i = 0; i < count && element != ELEMENT_F32; i++)
        decode_element(array, i, element, (const char *)bytes + i * size);
    return true;
}

int64_t array_count(const Array *array)
{
    return shape_count(&array->shape);
}

double array_real(const Array *array, int64_t index)
{
    return array->integer ? (double)((const int64_t *)array->data)[index]
                          : ((const float *)array->data)[index];
}

static int64_t saturate(double value)
{
    if (isnan(value))
        return 0;
    return value >= 0x1p63 ? INT64_MAX : value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

int64_t array_integer(const Array *array, int64_t index)
{
    return array->integer ? ((const int64_t *)array->data)[index]
                          : saturate(array_real(array, index));
}

void array_set_real(Array *array, int64_t index, double value)
{
    if (array->integer)
        ((int64_t *)array->data)[index] = saturate(value);
    else
        ((float *)array->data)[index] = (float)value;
}

void array_set_integer(Array *array, int64_t index, int64_t value)
{
    if (array->integer)
        ((int64_t *)array->data)[index] = value;
    else
        ((float *)array->data)[index] = (float)value;
}
