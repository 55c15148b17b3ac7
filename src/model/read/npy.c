// NumPy's .npy files: a magic string, a Python dictionary that describes the array, and its bytes.
#include "model/fold.h"
#include "model/read/formats.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_LENGTH = sizeof magic - 1, ALIGNMENT = 64, NEWEST_VERSION = 3 };

typedef struct {
    Shape shape;
    Element element;
    bool big_endian, fortran_order;
} NpyHeader;

bool npy_recognizes(const Text *content)
{
    return text_starts_with(text_view(content), magic);
}

// What follows the key's colon, or "".
static const char *member(const char *header, const char *key)
{
    const char *found = strstr(header, key), *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " \t") : "";
}

// A byte order, a kind and a size, in quotes: '<f4'.
static bool parse_element(const char *text, NpyHeader *description, Error *error)
{
    static const char *const codes[ELEMENT_OTHER] = {
        [ELEMENT_F32] = "f4", [ELEMENT_F16] = "f2", [ELEMENT_F64] = "f8", [ELEMENT_I8] = "i1",
        [ELEMENT_U8] = "u1",  [ELEMENT_I16] = "i2", [ELEMENT_U16] = "u2", [ELEMENT_I32] = "i4",
        [ELEMENT_U32] = "u4", [ELEMENT_I64] = "i8", [ELEMENT_U64] = "u8", [ELEMENT_BOOL] = "b1",
    };
    char order = 0, code[4] = "";
    sscanf(text, "%*1['\"]%c%3[a-z0-9]", &order, code);
    description->big_endian = order == '>';
    for (Element element = 0; element < ELEMENT_OTHER; element++) {
        description->element = element;
        if (codes[element] && strcmp(code, codes[element]) == 0 && strchr("<>|=", order))
            return true;
    }
    return error_set(error, ERROR_INPUT,
                     "its dtype %.*s is not a real number's: save it with astype('float32')",
                     (int)strcspn(text, ",}"), text);
}

static bool parse_shape(const char *text, Shape *shape)
{
    if (*text++ != '(')
        return false;
    for (char *end; *(text += strspn(text, ", \tL")) != ')'; text = end) {
        int64_t size = strtoll(text, &end, 10);
        if (end == text || shape->rank == MAX_RANK)
            return false;
        shape_append(shape, size);
    }
    return true;
}

static bool parse_header(const char *header, NpyHeader *description, Error *error)
{
    const char *order = member(header, "fortran_order");
    description->fortran_order = text_starts_with(order, "True");
    if (!description->fortran_order && !text_starts_with(order, "False"))
        return error_set(error, ERROR_INPUT, "its header has no fortran_order");
    if (!parse_shape(member(header, "shape"), &description->shape))
        return error_set(error, ERROR_INPUT, "its header has no shape of up to %d axes", MAX_RANK);
    return parse_element(member(header, "descr"), description, error);
}

static bool decode_elements(const NpyHeader *description, const char *bytes, size_t length,
                            Pool *pool, Array *array, Error *error)
{
    Element element = description->element;
    if (!description->big_endian || !array_check_length(array, element, length, error))
        return array_decode(pool, array, element, bytes, length, error);
    SCOPED char *swapped = xmalloc(length + 1);
    for (size_t i = 0, last = element_bytes(element) - 1; i < length; i++)
        swapped[i] = bytes[i ^ last];
    return array_decode(pool, array, element, swapped, length, error);
}

static bool decode(const NpyHeader *description, const char *bytes, size_t length, Pool *pool,
                   Array *array, Error *error)
{
    *array = (Array){description->shape};
    if (!description->fortran_order)
        return decode_elements(description, bytes, length, pool, array, error);
    Array reversed = {0};
    int order[MAX_RANK];
    for (int i = 0; i < array->shape.rank; i++) {
        order[i] = array->shape.rank - 1 - i;
        shape_append(&reversed.shape, array->shape.size[order[i]]);
    }
    array->integer = element_is_integer(description->element);
    return decode_elements(description, bytes, length, pool, &reversed, error) &&
           fold_transpose(pool, &reversed, order, array, error);
}

// Gives where the elements start.
static bool read_header(const Text *content, NpyHeader *description, size_t *elements, Error *error)
{
    if (!npy_recognizes(content))
        return error_set(error, ERROR_INPUT,
                         "it is not a .npy file: write one array with numpy.save");
    if (content->data[MAGIC_LENGTH] > NEWEST_VERSION)
        return error_set(error, ERROR_INPUT, "it is newer than version %d of .npy", NEWEST_VERSION);
    // Version 1 counts the header's bytes in 16 bits, and later ones in 32.
    size_t width = content->data[MAGIC_LENGTH] == 1 ? 2 : 4, start = MAGIC_LENGTH + 2 + width;
    uint32_t header_length = 0;
    if (content->length >= start)
        memcpy(&header_length, content->data + start - width, width);
    size_t end = start + header_length;
    if (content->length < end)
        return error_set(error, ERROR_INPUT, "it is truncated: it ends inside its header");

    SCOPED char *header = xstrndup(content->data + start, header_length);
    *elements = end;
    return parse_header(header, description, error);
}

bool npy_read(const Text *content, Pool *pool, Array *array, Error *error)
{
    NpyHeader description = {0};
    size_t start = 0;
    return read_header(content, &description, &start, error) &&
           decode(&description, content->data + start, content->length - start, pool, array, error);
}

// Where the element at that position in C's order lies in Fortran's.
static size_t fortran_position(const Shape *shape, size_t position)
{
    size_t found = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        size_t size = (size_t)shape->size[axis];
        found = found * size + position % size;
        position /= size;
    }
    return found;
}

bool npy_unwrap(Text *content, Element *element, Error *error)
{
    NpyHeader header = {0};
    size_t start = 0;
    if (!read_header(content, &header, &start, error) ||
        !array_check_length(&(Array){header.shape}, header.element, content->length - start, error))
        return false;
    *element = header.element;
    content->length -= start;
    memmove(content->data, content->data + start, content->length + 1);
    if (!header.fortran_order && !header.big_endian)
        return true;
    size_t width = element_bytes(*element), swap = header.big_endian ? width - 1 : 0;
    SCOPED char *stored = memcpy(xmalloc(content->length + 1), content->data, content->length);
    for (size_t i = 0; i < content->length / width; i++) {
        size_t from = header.fortran_order ? fortran_position(&header.shape, i) : i;
        for (size_t byte = 0; byte < width; byte++)
            content->data[i * width + byte] = stored[from * width + (byte ^ swap)];
    }
    return true;
}

void npy_write(const Array *array, Text *content)
{
    SCOPED Text header = {0};
    text_printf(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                array->integer ? "<i8" : "<f4");
    for (int i = 0; i < array->shape.rank; i++)
        text_printf(&header, "%" PRId64 ", ", array->shape.size[i]);
    text_append(&header, "), }");
    while ((MAGIC_LENGTH + 4 + header.length + 1) % ALIGNMENT)
        text_append(&header, " ");
    text_append(&header, "\n");

    const char version_and_length[] = {1, 0, (char)header.length, (char)(header.length >> 8)};
    text_append(content, magic);
    text_append_bytes(content, version_and_length, sizeof version_and_length);
    text_append(content, header.data);
    text_append_bytes(content, array->data, array_bytes(array));
}
