#include "model/read/onnx.h"

#include "base/file.h"
#include "base/number.h"
#include "model/read/formats.h"

#include <string.h>

Element onnx_element(int64_t data_type)
{
    // In the order of TensorProto.DataType.
    static const Element elements[] = {
        ELEMENT_OTHER, ELEMENT_F32, ELEMENT_U8,    ELEMENT_I8,    ELEMENT_U16,  ELEMENT_I16,
        ELEMENT_I32,   ELEMENT_I64, ELEMENT_OTHER, ELEMENT_BOOL,  ELEMENT_F16,  ELEMENT_F64,
        ELEMENT_U32,   ELEMENT_U64, ELEMENT_OTHER, ELEMENT_OTHER, ELEMENT_BF16,
    };
    bool known = data_type >= 0 && data_type < (int64_t)COUNT_OF(elements);
    return known ? elements[data_type] : ELEMENT_OTHER;
}

static const char *external_entry(const Onnx__TensorProto *tensor, const char *key)
{
    for (size_t i = 0; i < tensor->n_external_data; i++) {
        const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
        if (entry->key && strcmp(entry->key, key) == 0)
            return entry->value;
    }
    return NULL;
}

// Leaves the value as it is when the entry is missing.
static bool external_number(const Onnx__TensorProto *tensor, const char *key, int64_t *value,
                            Error *error)
{
    const char *text = external_entry(tensor, key);
    return !text || number_parse_integer(text, 0, INT64_MAX / 2, value, error) ||
           error_prefix(error, "the %s of its external data", key);
}

static bool decode_external(const Onnx__TensorProto *tensor, Element element, DataFiles *files,
                            Array *array, Error *error)
{
    const char *location = external_entry(tensor, "location");
    if (!location)
        return error_set(error, ERROR_INPUT, "its external data has no location");
    SCOPED char *path = data_files_locate(files, location, error);
    DataPart part = {path, 0, array_count(array) * (int64_t)element_bytes(element), element};
    return path && external_number(tensor, "offset", &part.offset, error) &&
           external_number(tensor, "length", &part.length, error) &&
           data_files_decode(files, &part, array, error);
}

typedef struct {
    const void *items;
    size_t count, width;
} RepeatedField;

// Narrow types are stored one to a wider integer.
static RepeatedField field_of(const Onnx__TensorProto *tensor, Element element)
{
    if (element == ELEMENT_F32)
        return (RepeatedField){tensor->float_data, tensor->n_float_data, 4};
    if (element == ELEMENT_F64)
        return (RepeatedField){tensor->double_data, tensor->n_double_data, 8};
    if (element == ELEMENT_I64)
        return (RepeatedField){tensor->int64_data, tensor->n_int64_data, 8};
    if (element == ELEMENT_U32 || element == ELEMENT_U64)
        return (RepeatedField){tensor->uint64_data, tensor->n_uint64_data, 8};
    return (RepeatedField){tensor->int32_data, tensor->n_int32_data, 4};
}

static bool decode_fields(const Onnx__TensorProto *tensor, Element element, Pool *pool,
                          Array *array, Error *error)
{
    RepeatedField field = field_of(tensor, element);
    size_t size = element_bytes(element);
    SCOPED char *bytes = xcalloc(field.count + 1, size);
    for (size_t i = 0; i < field.count; i++)
        memcpy(bytes + i * size, (const char *)field.items + i * field.width, size);
    return array_decode(pool, array, element, bytes, field.count * size, error);
}

bool onnx_decode_tensor(const Onnx__TensorProto *tensor, DataFiles *files, Array *array,
                        Error *error)
{
    Pool *pool = files->pool;
    Element element = onnx_element(tensor->data_type);
    *array = (Array){0};
    if (tensor->n_dims > MAX_RANK)
        return error_set(error, ERROR_INPUT, "it has more than %d axes", MAX_RANK);
    for (size_t i = 0; i < tensor->n_dims; i++)
        shape_append(&array->shape, tensor->dims[i]);
    if (!shape_check(&array->shape, error))
        return false;
    if (element == ELEMENT_OTHER)
        return true;
    if (tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return decode_external(tensor, element, files, array, error);
    if (!tensor->has_raw_data)
        return decode_fields(tensor, element, pool, array, error);
    return array_decode(pool, array, element, tensor->raw_data.data, tensor->raw_data.len, error);
}

bool onnx_read_tensor(const char *path, const Text *content, Pool *pool, Array *array, char **name,
                      Error *error)
{
    Onnx__TensorProto *tensor =
        onnx__tensor_proto__unpack(NULL, content->length, (const uint8_t *)content->data);
    bool ok = tensor && onnx_element(tensor->data_type) != ELEMENT_OTHER;
    if (!ok) {
        error_set(error, ERROR_INPUT,
                  "it is neither a .npy file nor an ONNX tensor of numbers, or it is truncated");
    }
    SCOPED_WITH(data_files_free) DataFiles files = {path, pool};
    ok = ok && onnx_decode_tensor(tensor, &files, array, error);
    if (ok)
        *name = xstrdup(tensor->name);
    if (tensor)
        onnx__tensor_proto__free_unpacked(tensor, NULL);
    return ok;
}

bool onnx_write_tensor(const Array *array, const char *name, Text *content, Error *error)
{
    if (array_bytes(array) > 2000 * MEBIBYTE)
        return error_set(error, ERROR_USAGE, "'%s' is too large for a .pb file: use .npy", name);
    Shape shape = array->shape;
    Onnx__TensorProto tensor;
    onnx__tensor_proto__init(&tensor);
    tensor.name = (char *)name;
    tensor.dims = shape.size;
    tensor.n_dims = (size_t)shape.rank;
    tensor.has_data_type = tensor.has_raw_data = true;
    tensor.data_type = array->integer ? ONNX__TENSOR_PROTO__DATA_TYPE__INT64
                                      : ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT;
    tensor.raw_data = (ProtobufCBinaryData){array_bytes(array), array->data};
    SCOPED uint8_t *bytes = xmalloc(onnx__tensor_proto__get_packed_size(&tensor));
    text_append_bytes(content, (const char *)bytes, onnx__tensor_proto__pack(&tensor, bytes));
    return true;
}
