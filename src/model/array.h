// Tensors on the host: a model's constants, and what goes in and comes out of a run.
#pragma once

#include "model/shape.h"

// Owns the elements of arrays. They don't change once filled, so arrays are copied by assignment.
typedef struct {
    VECTOR(void *) blocks;
    size_t bytes;      // spent so far
    size_t limit;      // 0 for 8 GiB
    const char *holds; // for the error at the limit; NULL for "tensors"
    bool dry;          // array_allocate only counts, and leaves all but short lists unknown
    size_t list_bytes; // that those have taken
} Pool;

typedef struct {
    Shape shape;
    bool integer; // the elements are int64_t; otherwise float
    void *data;   // NULL when only the shape is known
} Array;

// How a file stores an element, little-endian.
typedef enum {
    ELEMENT_F32,
    ELEMENT_F16,
    ELEMENT_BF16,
    ELEMENT_F64,
    ELEMENT_I8,
    ELEMENT_U8,
    ELEMENT_I16,
    ELEMENT_U16,
    ELEMENT_I32,
    ELEMENT_U32,
    ELEMENT_I64,
    ELEMENT_U64,
    ELEMENT_BOOL,
    ELEMENT_OTHER, // one that we can't read
} Element;

// Counts bytes against the limit: a few bytes of a model can ask for a constant of any size.
bool pool_spend(Pool *pool, size_t bytes, Error *error);
void pool_free(Pool *pool);

size_t element_bytes(Element element);
bool element_is_integer(Element element);

// Gives an array that has its shape zeroed elements, unless they would be too many.
bool array_allocate(Pool *pool, Array *array, Error *error);
// That `length` bytes of a file are just what an array of that shape takes.
bool array_check_length(const Array *array, Element element, size_t length, Error *error);
// As array_allocate, with the elements that those bytes hold.
bool array_decode(Pool *pool, Array *array, Element element, const void *bytes, size_t length,
                  Error *error);
// Keeps of each integer the bits that a narrower type has room for.
void array_narrow(Array *array, Element element);
// A list of `count` zeros, for the few numbers of an attribute or a shape.
Array array_list(Pool *pool, size_t count, bool integer);

int64_t array_count(const Array *array);
size_t array_bytes(const Array *array);
// Whatever the array's own type.
double array_real(const Array *array, int64_t index);
int64_t array_integer(const Array *array, int64_t index);
void array_set_real(Array *array, int64_t index, double value);
void array_set_integer(Array *array, int64_t index, int64_t value);
