#include "model/array.h"

#include "reference/strided_walk.h"

#include <math.h>
#include <string.h>

#define USUAL_LIMIT ((size_t)8 << 30)
// Which layers there are depends on the range of scales and shifts, so a dry pool keeps those.
enum { LIST_BYTES = 32 << 10, ALL_LISTS_BYTES = 16 << 20 };

bool pool_spend(Pool *pool, size_t bytes, Error *error)
{
    size_t limit = pool->limit ? pool->limit : USUAL_LIMIT;
    if (!pool->dry && pool->bytes + bytes > host_memory_bytes())
        return error_set(error, ERROR_INPUT,
                         "the %s would take more than the %zu MiB of memory that are allowed",
                         pool->holds ? pool->holds : "tensors", host_memory_bytes() >> 20);
    if (pool->bytes + bytes > limit) {
        return error_set(error, ERROR_INPUT, "the %s would take more than the limit of %zu MiB",
                         pool->holds ? pool->holds : "tensors", limit >> 20);
    }
    pool->bytes += bytes;
    return true;
}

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
        [ELEMENT_F32] = 4,  [ELEMENT_F16] = 2, [ELEMENT_BF16] = 2, [ELEMENT_F64] = 8,
        [ELEMENT_I8] = 1,   [ELEMENT_U8] = 1,  [ELEMENT_I16] = 2,  [ELEMENT_U16] = 2,
        [ELEMENT_I32] = 4,  [ELEMENT_U32] = 4, [ELEMENT_I64] = 8,  [ELEMENT_U64] = 8,
        [ELEMENT_BOOL] = 1,
    };
    return bytes[element];
}

bool element_is_integer(Element element)
{
    return element >= ELEMENT_I8 && element <= ELEMENT_BOOL;
}

size_t array_bytes(const Array *array)
{
    return (size_t)array_count(array) * (array->integer ? sizeof(int64_t) : sizeof(float));
}

static void take_block(Pool *pool, Array *array)
{
    array->data = xcalloc(array_bytes(array) + 1, 1);
    vector_push(&pool->blocks, array->data);
}

bool array_allocate(Pool *pool, Array *array, Error *error)
{
    array->data = NULL;
    if (!shape_check(&array->shape, error) || !pool_spend(pool, array_bytes(array), error))
        return false;
    size_t bytes = array_bytes(array);
    if (pool->dry && array_count(array) > 1 &&
        (bytes > LIST_BYTES || pool->list_bytes > ALL_LISTS_BYTES))
        return true;
    pool->list_bytes += bytes;
    take_block(pool, array);
    return true;
}

Array array_list(Pool *pool, size_t count, bool integer)
{
    Array array = {{1, {(int64_t)count}}, integer};
    take_block(pool, &array);
    return array;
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
        uint16_t half = (uint16_t)wide.bits;
        run_load(&(ElementRun){.step = 1, .length = 1}, TYPE_F16, &half,
                 (float *)array->data + index);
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

bool array_check_length(const Array *array, Element element, size_t length, Error *error)
{
    if (!shape_check(&array->shape, error))
        return false;
    size_t needed = (size_t)array_count(array) * element_bytes(element);
    return length == needed ||
           error_set(error, ERROR_INPUT,
                     "its data has the wrong size: %zu bytes, where %s takes %zu", length,
                     shape_text(&array->shape).text, needed);
}

bool array_decode(Pool *pool, Array *array, Element element, const void *bytes, size_t length,
                  Error *error)
{
    array->integer = element_is_integer(element);
    if (!array_check_length(array, element, length, error) || !array_allocate(pool, array, error))
        return false;
    if (element == ELEMENT_F32 && length)
        memcpy(array->data, bytes, length);
    for (int64_t i = 0, count = array_count(array); i < count && element != ELEMENT_F32; i++)
        decode_element(array, i, element, (const char *)bytes + i * element_bytes(element));
    return true;
}

void array_narrow(Array *array, Element element)
{
    for (int64_t i = 0, count = array_count(array); array->data && i < count; i++)
        decode_element(array, i, element, (const char *)array->data + i * sizeof(int64_t));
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
