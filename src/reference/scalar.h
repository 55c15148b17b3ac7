// OpenCL C's scalar and vector types, on the host.
#pragma once

#include "base/names.h"

typedef enum {
    SCALAR_CHAR,
    SCALAR_UCHAR,
    SCALAR_SHORT,
    SCALAR_USHORT,
    SCALAR_INT,
    SCALAR_UINT,
    SCALAR_LONG,
    SCALAR_ULONG,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_TYPE_COUNT,
} ScalarType;

typedef struct {
    ScalarType scalar;
    int lanes; // 1 for a scalar
} VectorType;

// It holds every value of every type exactly.
typedef long double ScalarValue;

extern const Names scalar_type_names;

size_t scalar_bytes(ScalarType type);
bool scalar_is_real(ScalarType type);
// Whether an integer type holds it exactly, or a real one without becoming infinite.
bool scalar_holds(ScalarType type, ScalarValue value);
// The elements need no alignment. A value is stored only in a type that holds it.
ScalarValue scalar_load(ScalarType type, const void *elements, size_t position);
void scalar_store(ScalarType type, void *elements, size_t position, ScalarValue value);

// "float4", "unsigned int".
bool vector_type_parse(const char *name, VectorType *type);
// A vector of three takes the room of four.
size_t vector_type_bytes(VectorType type);
