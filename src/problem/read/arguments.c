// A stage's arguments.
#include "problem/read/reader.h"

#include "base/number.h"

#include <CL/cl.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ARGUMENTS = 4096, LARGEST_VALUE = 65536, DEEPEST_STRUCT = 8 };

static void pad_to(Text *bytes, size_t length)
{
    while (bytes->length < length)
        text_append_bytes(bytes, "", 1);
}

static bool read_scalar(ProblemReader *reader, const cJSON *item, ScalarType type, size_t offset,
                        ProblemArgument *value)
{
    ScalarValue constant;
    if (!reader_constant(item, &constant)) {
        vector_push(&value->computed, (ComputedScalar){NULL, type, offset});
        return manifest_expression(&reader->manifest, item,
                                   &vector_last(&value->computed)->expression);
    }
    if (!reader_check_holds(reader, item, type, constant))
        return false;
    scalar_store(type, value->bytes.data + offset, 0, constant);
    return true;
}

// One scalar serves for every lane.
static bool read_vector(ProblemReader *reader, const cJSON *item, VectorType type,
                        ProblemArgument *value)
{
    size_t start = value->bytes.length;
    pad_to(&value->bytes, start + vector_type_bytes(type));
    bool is_list = cJSON_IsArray(item);
    if (is_list && cJSON_GetArraySize(item) != type.lanes)
        return document_fail(reader->document, item, "expected %d value%s", type.lanes,
                             text_plural((size_t)type.lanes));
    for (int lane = 0; lane < type.lanes; lane++)
        if (!read_scalar(reader, is_list ? cJSON_GetArrayItem(item, lane) : item, type.scalar,
                         start + (size_t)lane * scalar_bytes(type.scalar), value))
            return false;
    return true;
}

static bool read_hex(ProblemReader *reader, const cJSON *item, Text *bytes)
{
    const char *at = cJSON_IsString(item) ? item->valuestring : "";
    size_t start = bytes->length;
    for (; *(at += strspn(at, " ")) && isxdigit((unsigned char)at[0]) &&
           isxdigit((unsigned char)at[1]);
         at += 2)
        text_append_bytes(bytes, &(char){(char)strtol((char[]){at[0], at[1], '\0'}, NULL, 16)}, 1);
    return (!*at && bytes->length > start) ||
           document_fail(reader->document, item, "expected two hexadecimal digits for each byte");
}

static bool has_one_member(const cJSON *item)
{
    return cJSON_IsObject(item) && item->child && !item->child->next;
}

// Of {"TYPE": ...}.
static size_t alignment_of(const cJSON *item)
{
    VectorType type;
    if (has_one_member(item) && vector_type_parse(item->child->string, &type))
        return vector_type_bytes(type);
    size_t largest = 1;
    json_each (field, json_get(item, "struct")) {
        size_t alignment = alignment_of(field);
        largest = alignment > largest ? alignment : largest;
    }
    return largest;
}

static void align(Text *bytes, const cJSON *item)
{
    pad_to(bytes, (size_t)round_up((int64_t)bytes->length, (int64_t)alignment_of(item)));
}

static bool read_value(ProblemReader *reader, const cJSON *item, int depth, ProblemArgument *value)
{
    const Document *document = reader->document;
    if (!has_one_member(item))
        return document_fail(document, item,
                             "expected %san object with one member, such as {\"int\": \"n\"}",
                             depth ? "" : "a buffer's name, null, or ");
    if (depth > DEEPEST_STRUCT)
        return document_fail(document, item, "structs nest more than %d deep", DEEPEST_STRUCT);
    const cJSON *member = item->child;
    VectorType type;
    align(&value->bytes, item);
    if (vector_type_parse(member->string, &type)) {
        value->argument.type = depth ? (VectorType){0} : type;
        if (!read_vector(reader, member, type, value))
            return false;
    } else if (strcmp(member->string, "bytes") == 0) {
        if (!read_hex(reader, member, &value->bytes))
            return false;
    } else if (strcmp(member->string, "struct") == 0 && cJSON_IsArray(member) && member->child) {
        json_each (field, member)
            if (!read_value(reader, field, depth + 1, value))
                return false;
        align(&value->bytes, item);
    } else {
        return document_fail(document, member,
                             "expected a type of OpenCL C such as int or float4, 'bytes', 'struct' "
                             "with a list, 'local' or 'sampler'");
    }
    value->argument.bytes = (int64_t)value->bytes.length;
    return value->bytes.length <= LARGEST_VALUE ||
           document_fail(document, item, "an argument has at most %d bytes", LARGEST_VALUE);
}

static const char *const modes[] = {"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"};
const Names addressing_names = NAMES("addressing", modes);

static bool read_sampler(ProblemReader *reader, const cJSON *item, SamplerSettings *settings)
{
    static const char *const fields[] = {"normalized", "addressing", "filter"};
    static const char *const filters[] = {"nearest", "linear"};
    const Document *document = reader->document;
    int mode = CL_ADDRESS_CLAMP_TO_EDGE - CL_ADDRESS_NONE, filter = 0;
    bool ok = document_check_fields(document, item, &(Names)NAMES("field", fields)) &&
              document_expect(document, json_get(item, "normalized"), cJSON_True) &&
              document_name(document, json_get(item, "addressing"), &addressing_names, &mode) &&
              document_name(document, json_get(item, "filter"), &(Names)NAMES("filter", filters),
                            &filter);
    *settings = (SamplerSettings){json_bool(item, "normalized"), (uint32_t)(CL_ADDRESS_NONE + mode),
                                  (uint32_t)(CL_FILTER_NEAREST + filter)};
    return ok;
}

static bool read_argument(ProblemReader *reader, const cJSON *item, ProblemArgument *read)
{
    Argument *argument = &read->argument;
    SCOPED char *place = document_place(reader->document, item);
    // The end of a long path says more than its start.
    size_t length = strlen(place);
    const char *shown = length < PLACE_BYTES ? place : basename(place);
    snprintf(argument->place, sizeof argument->place, "%.*s",
             (int)text_whole_characters(shown, PLACE_BYTES - 1), shown);
    const char *kind = has_one_member(item) ? item->child->string : "";
    argument->kind = cJSON_IsString(item)           ? ARGUMENT_MEMORY
                     : cJSON_IsNull(item)           ? ARGUMENT_NULL
                     : strcmp(kind, "local") == 0   ? ARGUMENT_LOCAL
                     : strcmp(kind, "sampler") == 0 ? ARGUMENT_SAMPLER
                                                    : ARGUMENT_VALUE;
    if (argument->kind == ARGUMENT_LOCAL)
        return manifest_expression(&reader->manifest, item->child, &read->local_bytes);
    if (argument->kind == ARGUMENT_SAMPLER)
        return read_sampler(reader, item->child, &argument->sampler);
    if (argument->kind != ARGUMENT_MEMORY)
        return argument->kind == ARGUMENT_NULL || read_value(reader, item, 0, read);
    const char *name = item->valuestring;
    if (!strings_contain(&reader->buffer_names, name) &&
        strings_contain(&reader->manifest.kernel->local_names, name))
        return document_fail(reader->document, item,
                             "'%s' is no buffer; a number needs its type, as in {\"int\": \"%s\"}",
                             name, name);
    Names buffers = names_from_strings("buffer", &reader->buffer_names);
    int position = 0;
    bool ok = document_name(reader->document, item, &buffers, &position);
    argument->position = (size_t)position;
    return ok;
}

bool reader_arguments(ProblemReader *reader, const cJSON *list, ProblemStage *stage)
{
    json_each (item, list) {
        if (++reader->arguments > MOST_ARGUMENTS)
            return document_fail(reader->document, item, "more than %d arguments in all",
                                 MOST_ARGUMENTS);
        vector_push(&stage->arguments, (ProblemArgument){0});
        if (!read_argument(reader, item, vector_last(&stage->arguments)))
            return false;
    }
    return true;
}
