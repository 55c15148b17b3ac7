#include "reference/scalar.h"

#include "base/half.h"

#include <string.h>

static const char *const names[SCALAR_TYPE_COUNT] = {
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
};
const Names scalar_type_names = NAMES("type", names);

size_t scalar_bytes(ScalarType type)
{
    return type < SCALAR_HALF ? (size_t)1 << type / 2 : (size_t)2 << (type - SCALAR_HALF);
}

bool scalar_is_real(ScalarType type)
{
    return type >= SCALAR_HALF;
}

bool scalar_holds(ScalarType type, ScalarValue value)
{
    // Up to these, a value rounds to the type's largest.
    static const ScalarValue beyond[] = {65520, 0x1.ffffffp127L, 0x1p1024L};
    if (scalar_is_real(type))
        return !isfinite(value) || fabsl(value) < beyond[type - SCALAR_HALF];
    ScalarValue half_range = (ScalarValue)(UINT64_C(1) << (8 * scalar_bytes(type) - 1));
    ScalarValue least = type % 2 ? 0 : -half_range;
    return value >= least && value < least + 2 * half_range && value == truncl(value);
}

#define EACH_C_TYPE(each)                                                                     \
    each(SCALAR_CHAR, int8_t) each(SCALAR_UCHAR, uint8_t) each(SCALAR_SHORT, int16_t)         \
        each(SCALAR_USHORT, uint16_t) each(SCALAR_INT, int32_t) each(SCALAR_UINT, uint32_t)   \
            each(SCALAR_LONG, int64_t) each(SCALAR_ULONG, uint64_t) each(SCALAR_FLOAT, float) \
                each(SCALAR_DOUBLE, double)

#define LOAD(name, CType)                                                                     \
    case name: {                                                                              \
        CType element;                                                                        \
        memcpy(&element, (const char *)elements + position * sizeof element, sizeof element); \
        return element;                                                                       \
    }

#define STORE(name, CType)                                                          \
    case name:                                                                      \
        memcpy((char *)elements + position * sizeof(CType), &(CType){(CType)value}, \
               sizeof(CType));                                                      \
        return;

ScalarValue scalar_load(ScalarType type, const void *elements, size_t position)
{
    switch (type) {
        EACH_C_TYPE(LOAD)
    default:
        return half_to_float((uint16_t)scalar_load(SCALAR_USHORT, elements, position));
    }
}

void scalar_store(ScalarType type, void *elements, size_t position, ScalarValue value)
{
    switch (type) {
        EACH_C_TYPE(STORE)
    default:
        scalar_store(SCALAR_USHORT, elements, position, half_from_float((float)value));
    }
}

bool vector_type_parse(const char *name, VectorType *type)
{
    static const char *const lanes[] = {"", "2", "3", "4", "8", "16"};
    bool is_unsigned = text_starts_with(name, "unsigned ");
    for (ScalarType scalar = 0; scalar < SCALAR_TYPE_COUNT; scalar++) {
        for (size_t i = 0; i < COUNT_OF(lanes); i++) {
            const char *word = is_unsigned ? name + strlen("unsigned ") : name;
            const char *spelling = names[scalar] + is_unsigned;
            *type = (VectorType){scalar, i ? (int)strtol(lanes[i], NULL, 10) : 1};
            if ((!is_unsigned || *names[scalar] == 'u') && text_starts_with(word, spelling) &&
                strcmp(word + strlen(spelling), lanes[i]) == 0)
                return true;
        }
    }
    return false;
}

size_t vector_type_bytes(VectorType type)
{
    return scalar_bytes(type.scalar) * (size_t)(type.lanes == 3 ? 4 : type.lanes);
}
