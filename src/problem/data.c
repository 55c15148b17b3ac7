#include "problem/data.h"

#include "base/file.h"
#include "base/random.h"
#include "model/read/formats.h"

#include <inttypes.h>
#include <string.h>

#define LARGEST_FILE ((size_t)16 << 30)

static ScalarType scalar_of(Element element)
{
    static const ScalarType types[ELEMENT_OTHER] = {
        [ELEMENT_F32] = SCALAR_FLOAT, [ELEMENT_F16] = SCALAR_HALF,   [ELEMENT_F64] = SCALAR_DOUBLE,
        [ELEMENT_I8] = SCALAR_CHAR,   [ELEMENT_U8] = SCALAR_UCHAR,   [ELEMENT_I16] = SCALAR_SHORT,
        [ELEMENT_I32] = SCALAR_INT,   [ELEMENT_U16] = SCALAR_USHORT, [ELEMENT_U32] = SCALAR_UINT,
        [ELEMENT_I64] = SCALAR_LONG,  [ELEMENT_U64] = SCALAR_ULONG,  [ELEMENT_BOOL] = SCALAR_UCHAR,
    };
    return types[element];
}

// NumPy's usual types are wider than a kernel's, so values are converted. With `pads`, every three
// are followed by a zero.
static bool convert(Text *content, ScalarType from, ScalarType to, bool pads, Error *error)
{
    size_t count = content->length / scalar_bytes(from);
    size_t bytes = (pads ? count / 3 * 4 : count) * scalar_bytes(to);
    SCOPED Text converted = {xcalloc(bytes + 1, 1), bytes, bytes + 1};
    for (size_t i = 0; i < count; i++) {
        ScalarValue value = scalar_load(from, content->data, i);
        if (!scalar_holds(to, value))
            return error_set(error, ERROR_INPUT, "its value %.17Lg, at %zu, is none of the type %s",
                             value, i, scalar_type_names.names[to]);
        scalar_store(to, converted.data, pads ? i + i / 3 : i, value);
    }
    Text old = *content;
    *content = converted;
    converted = old;
    return true;
}

static bool unwrap_array(const Memory *memory, Text *content, Error *error)
{
    VectorType type = memory->rule.type;
    Element element;
    if (!npy_unwrap(content, &element, error))
        return false;
    ScalarType stored = scalar_of(element);
    size_t count = content->length / scalar_bytes(stored);
    size_t wanted = (size_t)memory->bytes / scalar_bytes(type.scalar);
    bool pads = type.lanes == 3 && count % 3 == 0 && count != wanted;
    if (wanted && (pads ? count / 3 * 4 : count) != wanted)
        return error_set(error, ERROR_INPUT, "it has %zu values, but the buffer has %zu", count,
                         wanted);
    return (stored == type.scalar && !pads) || convert(content, stored, type.scalar, pads, error);
}

bool data_read_file(const char *path, const Memory *memory, Text *content, Error *error)
{
    bool is_array = file_has_extension(path, ".npy");
    size_t limit = host_memory_bytes() / 2 < LARGEST_FILE ? host_memory_bytes() / 2 : LARGEST_FILE;
    if (!file_read(path, limit, content, error) || !read_check_fetched(path, content, error))
        return false;
    if (is_array && !unwrap_array(memory, content, error))
        return error_prefix(error, "%s", path);
    if (memory->bytes && content->length != (size_t)memory->bytes)
        return error_set(error, ERROR_INPUT,
                         "%s has %zu bytes, but the buffer has %" PRId64
                         "; only a file that ends in .npy is read as an array",
                         path, content->length, memory->bytes);
    return (content->length && content->length % vector_type_bytes(memory->rule.type) == 0) ||
           error_set(error, ERROR_INPUT, "%s is empty, or ends within an element", path);
}

static void fill_random(const BufferData *data, ScalarType type, size_t count, uint64_t seed,
                        char *content)
{
    Random random = {data->seed ^ seed * UINT64_C(0xd1342543de82ef95)};
    double low = (double)data->low, high = (double)data->high;
    // 0 stands for all 2^64 values.
    uint64_t choices = scalar_is_real(type) ? 0 : (uint64_t)(data->high - data->low) + 1;
    for (size_t i = 0; i < count; i++) {
        if (!scalar_is_real(type)) {
            uint64_t bits = random_next(&random);
            scalar_store(type, content, i, data->low + (choices ? bits % choices : bits));
            continue;
        }
        double share = random_unit(&random), value = low * (1 - share) + high * share;
        if (type == SCALAR_FLOAT)
            memcpy(content + i * sizeof(float), &(float){(float)value}, sizeof(float));
        else
            scalar_store(type, content, i, value);
    }
}

bool data_fill(const BufferData *data, const Memory *memory, uint64_t seed, char *content,
               Error *error)
{
    ScalarType type = memory->rule.type.scalar;
    size_t bytes = (size_t)memory->bytes, width = scalar_bytes(type);
    if (data->kind == DATA_RANDOM)
        fill_random(data, type, bytes / width, seed, content);
    if (data->kind == DATA_CONSTANT) {
        scalar_store(type, content, 0, data->low);
        for (size_t done = width; done < bytes; done *= 2)
            memcpy(content + done, content, done < bytes - done ? done : bytes - done);
    }
    if (data->kind != DATA_FILE)
        return true;
    SCOPED Text file = {0};
    return data_read_file(data->path, memory, &file, error) && memcpy(content, file.data, bytes);
}
