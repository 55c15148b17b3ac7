// The type, role and size of a problem's buffers, images and views.
#include "problem/read/reader.h"

#include "base/hash.h"
#include "catalog/binding.h"

#include <CL/cl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_COUNT (INT64_C(1) << 40)
enum { LARGEST_SIDE = 1 << 20 };

// In the order of OpenCL's numbers, from CL_R and from CL_SNORM_INT8.
static const char *const orders[] = {
    "R",         "A",         "RG",    "RA",   "RGB",  "RGBA",  "BGRA",          "ARGB",
    "INTENSITY", "LUMINANCE", "Rx",    "RGx",  "RGBx", "DEPTH", "DEPTH_STENCIL", "sRGB",
    "sRGBx",     "sRGBA",     "sBGRA", "ABGR",
};
static const int channel_counts[COUNT_OF(orders)] = {1, 1, 2, 2, 3, 4, 4, 4, 1, 1,
                                                     2, 3, 4, 1, 2, 3, 4, 4, 4, 4};
static const char *const channel_types[] = {
    "SNORM_INT8",      "SNORM_INT16",      "UNORM_INT8",     "UNORM_INT16",  "UNORM_SHORT_565",
    "UNORM_SHORT_555", "UNORM_INT_101010", "SIGNED_INT8",    "SIGNED_INT16", "SIGNED_INT32",
    "UNSIGNED_INT8",   "UNSIGNED_INT16",   "UNSIGNED_INT32", "HALF_FLOAT",   "FLOAT",
};
const Names channel_order_names = NAMES("channel order", orders);
const Names channel_type_names = NAMES("channel type", channel_types);
static const ScalarType channel_scalars[COUNT_OF(channel_types)] = {
    SCALAR_CHAR,   SCALAR_SHORT,  SCALAR_UCHAR, SCALAR_USHORT, SCALAR_USHORT,
    SCALAR_USHORT, SCALAR_UINT,   SCALAR_CHAR,  SCALAR_SHORT,  SCALAR_INT,
    SCALAR_UCHAR,  SCALAR_USHORT, SCALAR_UINT,  SCALAR_HALF,   SCALAR_FLOAT,
};

static bool read_count(ProblemReader *reader, const ProblemSize *size, const cJSON *owner,
                       const char *field, int64_t least, int64_t most, int64_t *count)
{
    const cJSON *item = json_get(owner, field);
    ScalarValue value;
    if (!document_require(reader->document, owner, field, cJSON_Number | cJSON_String) ||
        !reader_evaluate(reader, size, item, &value))
        return false;
    if (!(value >= least && value <= most && value == truncl(value)))
        return document_fail(reader->document, item,
                             "it comes to %.17Lg, but must be a whole number from %" PRId64
                             " to %" PRId64,
                             value, least, most);
    *count = (int64_t)value;
    return true;
}

static bool read_view(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                      Memory *memory)
{
    static const char *const fields[] = {"of", "offset", "bytes"};
    const Document *document = reader->document;
    Names buffers = names_from_strings("buffer", &reader->buffer_names);
    int parent = 0;
    bool ok = document_check_fields(document, item, &(Names)NAMES("field", fields)) &&
              document_require(document, item, "of", cJSON_String) &&
              document_name(document, json_get(item, "of"), &buffers, &parent) &&
              read_count(reader, size, item, "offset", 0, LARGEST_COUNT, &memory->offset) &&
              read_count(reader, size, item, "bytes", 1, LARGEST_COUNT, &memory->bytes);
    memory->parent = parent;
    return ok;
}

static bool read_image(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                       Memory *memory)
{
    static const char *const fields[] = {"width", "height", "order", "channel_type"};
    const Document *document = reader->document;
    ImageShape *image = &memory->image;
    int order = CL_RGBA - CL_R, type = CL_FLOAT - CL_SNORM_INT8;
    if (!document_check_fields(document, item, &(Names)NAMES("field", fields)) ||
        !read_count(reader, size, item, "width", 1, LARGEST_SIDE, &image->width) ||
        !read_count(reader, size, item, "height", 1, LARGEST_SIDE, &image->height) ||
        !document_name(document, json_get(item, "order"), &channel_order_names, &order) ||
        !document_name(document, json_get(item, "channel_type"), &channel_type_names, &type))
        return false;
    image->order = (uint32_t)(CL_R + order);
    image->channel_type = (uint32_t)(CL_SNORM_INT8 + type);
    bool is_packed =
        image->channel_type >= CL_UNORM_SHORT_565 && image->channel_type <= CL_UNORM_INT_101010;
    memory->rule.type = (VectorType){channel_scalars[type], 1};
    memory->bytes = image->width * image->height * (is_packed ? 1 : channel_counts[order]) *
                    (int64_t)scalar_bytes(channel_scalars[type]);
    // A device may round a float to either neighbour when it writes one.
    memory->rule.absolute = image->channel_type <= CL_UNORM_INT16;
    return true;
}

static bool varies(const ProblemSize *size, const Expression *count)
{
    Binding binding;
    binding_init(&binding, &size->kernel, NULL, NULL, &(Config){0});
    return kernel_tunables_in(&size->kernel, count) ||
           !binding_size(&binding, count, 1, &(int64_t){0}, IGNORE_ERROR);
}

static bool read_plain(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                       ProblemBuffer *buffer)
{
    const Document *document = reader->document;
    Memory *memory = &buffer->memory;
    if (!document_require(document, item, "type", cJSON_String))
        return false;
    if (!vector_type_parse(json_string(item, "type"), &memory->rule.type))
        return document_name(document, json_get(item, "type"), &scalar_type_names, &(int){0}) &&
               document_fail(document, json_get(item, "type"), "write it in lower case");
    if (!json_get(item, "count") && (json_get(item, "file") || json_get(item, "expect")))
        return true;
    if (memory->role == ROLE_SCRATCH) {
        if (!manifest_expression(&reader->manifest, json_get(item, "count"), &buffer->count))
            return false;
        if (buffer->count && varies(size, buffer->count))
            return true;
        expression_free(buffer->count);
        buffer->count = NULL;
    }
    bool ok = read_count(reader, size, item, "count", 1, LARGEST_COUNT, &memory->bytes);
    memory->bytes *= (int64_t)vector_type_bytes(memory->rule.type);
    return ok;
}

static bool read_whole(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                       ProblemBuffer *buffer, uint64_t *hash)
{
    const Document *document = reader->document;
    const cJSON *image = json_get(item, "image");
    int role = 0;
    if (!document_require(document, item, "role", cJSON_String) ||
        !document_name(document, json_get(item, "role"), &role_names, &role))
        return false;
    buffer->memory.role = (MemoryRole)role;
    if (image && (json_get(item, "type") || json_get(item, "count")))
        return document_fail(document, item, "an image has no 'type' or 'count'");
    return (image ? read_image(reader, size, image, &buffer->memory)
                  : read_plain(reader, size, item, buffer)) &&
           reader_contents(reader, size, item, buffer, hash);
}

static uint64_t hash_buffer(uint64_t hash, const ProblemBuffer *buffer)
{
    const Memory *memory = &buffer->memory;
    const ElementRule *rule = &memory->rule;
    const int64_t numbers[] = {
        memory->role,          memory->bytes,
        memory->image.order,   memory->image.channel_type,
        memory->image.width,   memory->parent,
        memory->offset,        rule->type.scalar,
        rule->type.lanes,      rule->same_bytes,
        buffer->scaled,        buffer->first.kind,
        buffer->expected.kind, (int64_t)buffer->first.seed,
    };
    const double reals[] = {rule->absolute, rule->relative, (double)buffer->first.low,
                            (double)buffer->first.high, (double)buffer->expected.low};
    hash = hash_bytes(hash_bytes(hash, numbers, sizeof numbers), reals, sizeof reals);
    return hash_string(hash_string(hash, memory->name),
                       buffer->count ? expression_text(buffer->count) : "");
}

bool reader_buffer(ProblemReader *reader, ProblemSize *size, const cJSON *item, uint64_t *hash)
{
    static const char *const fields[] = {"type", "count", "role",   "range",     "seed", "value",
                                         "file", "image", "expect", "tolerance", "view"};
    const Document *document = reader->document;
    const cJSON *view = json_get(item, "view");
    Memory memory = {.parent = NO_PARENT,
                     .first_content = NO_CONTENT,
                     .expected = NO_CONTENT,
                     .recorded = NO_CONTENT};
    snprintf(memory.name, sizeof memory.name, "%.*s",
             (int)text_whole_characters(item->string, sizeof memory.name - 1), item->string);
    // Finding a place reads the whole file.
    const ProblemSize *first = reader->problem->sizes.items;
    char *place = size == first ? document_place(document, item)
                                : xstrdup(first->buffers.items[size->buffers.count].place);
    vector_push(&size->buffers, (ProblemBuffer){place, memory});
    ProblemBuffer *buffer = vector_last(&size->buffers);
    if (!document_check_fields(document, item, &(Names)NAMES("field", fields)))
        return false;
    if (view && item->child->next)
        return document_fail(
            document, item,
            "a view has the role, data and checks of its buffer, and no field but 'view'");
    bool ok = view ? read_view(reader, size, view, &buffer->memory)
                   : read_whole(reader, size, item, buffer, hash);
    *hash = hash_buffer(*hash, buffer);
    return ok;
}
