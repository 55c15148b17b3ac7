#include "model/read/onnx.h"

typedef struct {
    const uint8_t *at, *end;
} Bytes;

static uint64_t take_varint(Bytes *bytes)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
        uint8_t byte = *bytes->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static Bytes take_bytes(Bytes *bytes, uint64_t count)
{
    const uint8_t *start = bytes->at;
    bytes->at = count < (uint64_t)(bytes->end - start) ? start + count : bytes->end;
    return (Bytes){start, bytes->at};
}

// Passes over a field's value. Only one that is prefixed with its length has content.
static Bytes take_content(Bytes *bytes, unsigned wire_type)
{
    if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return take_bytes(bytes, take_varint(bytes));
    if (wire_type == PROTOBUF_C_WIRE_TYPE_VARINT)
        take_varint(bytes);
    else
        take_bytes(bytes, wire_type == PROTOBUF_C_WIRE_TYPE_64BIT ? 8 : 4);
    return (Bytes){bytes->at, bytes->at};
}

static bool exceeds(const ProtobufCMessageDescriptor *type, Bytes bytes, int levels)
{
    while (bytes.at < bytes.end) {
        uint64_t key = take_varint(&bytes);
        Bytes content = take_content(&bytes, key & 7);
        const ProtobufCFieldDescriptor *field =
            protobuf_c_message_descriptor_get_field(type, (unsigned)(key >> 3));
        if (field && field->type == PROTOBUF_C_TYPE_MESSAGE &&
            (!levels || exceeds(field->descriptor, content, levels - 1)))
            return true;
    }
    return false;
}

bool nesting_is_too_deep(const ProtobufCMessageDescriptor *type, const void *bytes, size_t length)
{
    const uint8_t *start = bytes;
    return exceeds(type, (Bytes){start, start + length}, MAX_NESTING);
}
