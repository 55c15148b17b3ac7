// What a problem's buffer starts with, what it must end with, and how closely.
#include "problem/read/reader.h"

#include "base/file.h"
#include "base/hash.h"
#include "problem/data.h"

#include <float.h>
#include <math.h>
#include <string.h>

// By type, from SCALAR_HALF on: the usual tolerance, and what a device may flush to zero.
static const double usual_tolerances[] = {4e-3, 1e-4, 1e-10};
static const double finest_steps[] = {0x1p-24, FLT_MIN, DBL_MIN};

// One name, or one for each size.
static bool read_file(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                      Memory *memory, BufferData *data, uint64_t *hash)
{
    const Document *document = reader->document;
    if (cJSON_IsObject(item) && !document_require(document, item, size->name, cJSON_String))
        return false;
    item = cJSON_IsObject(item) ? json_get(item, size->name) : item;
    if (!document_expect(document, item, cJSON_String))
        return false;
    *data = (BufferData){DATA_FILE, .path = reader_path(reader, item->valuestring)};
    // A capture has thousands of files, which nobody edits. They are checked when they are used.
    if (reader->problem->captured && memory->bytes) {
        *hash = hash_string(*hash, item->valuestring);
        file_log_read(data->path);
        return true;
    }
    SCOPED Text content = {0};
    if (!data_read_file(data->path, memory, &content, document->error))
        return document_locate(document, item);
    memory->bytes = (int64_t)content.length;
    *hash = hash_block(*hash, content.data, content.length);
    return true;
}

static bool read_number(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                        const Memory *memory, ScalarValue *value)
{
    return reader_evaluate(reader, size, item, value) &&
           reader_check_holds(reader, item, memory->rule.type.scalar, *value);
}

static bool read_random(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                        ProblemBuffer *buffer)
{
    const Document *document = reader->document;
    const cJSON *range = json_get(item, "range");
    ScalarType type = buffer->memory.rule.type.scalar;
    BufferData *data = &buffer->first;
    // Sums of values of both signs stay small, so one term that is left out shows.
    ScalarValue low = scalar_is_real(type) ? -1 : type == SCALAR_CHAR ? INT8_MIN : 0;
    *data = (BufferData){DATA_RANDOM, low, scalar_is_real(type) ? 1 : low + UINT8_MAX, !range};
    int64_t seed = 0;
    if (!document_integer(document, json_get(item, "seed"), 0, INT32_MAX, &seed))
        return false;
    data->seed = hash_string(HASH_START, item->string) + (uint64_t)seed;
    if (!range)
        return true;
    if (!cJSON_IsArray(range) || cJSON_GetArraySize(range) != 2)
        return document_fail(document, range, "expected the least and the greatest value: [0, 1]");
    return read_number(reader, size, range->child, &buffer->memory, &data->low) &&
           read_number(reader, size, range->child->next, &buffer->memory, &data->high) &&
           ((data->low <= data->high && isfinite(data->high - data->low)) ||
            document_fail(document, range, "expected two finite numbers, the lesser first"));
}

static bool read_first(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                       ProblemBuffer *buffer, uint64_t *hash)
{
    const cJSON *value = json_get(item, "value"), *file = json_get(item, "file");
    bool is_random = json_get(item, "range") || json_get(item, "seed");
    Memory *memory = &buffer->memory;
    if (!!value + !!file + is_random > 1)
        return document_fail(reader->document, item,
                             "give only one of 'range', 'value' and 'file'");
    if (buffer->count &&
        (file || is_random || (value && !(cJSON_IsNumber(value) && value->valuedouble == 0))))
        return document_fail(reader->document, item,
                             "a buffer whose count varies can only start as zeros");
    if (file)
        return read_file(reader, size, file, memory, &buffer->first, hash);
    if (!value && !is_random && (memory->role == ROLE_OUTPUT || memory->role == ROLE_SCRATCH))
        return true;
    buffer->first.kind = DATA_CONSTANT;
    return value ? read_number(reader, size, value, memory, &buffer->first.low)
                 : read_random(reader, size, item, buffer);
}

static bool read_expected(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                          ProblemBuffer *buffer, uint64_t *hash)
{
    if (!item)
        return true;
    if (!cJSON_IsNumber(item))
        return read_file(reader, size, item, &buffer->memory, &buffer->expected, hash);
    buffer->expected.kind = DATA_CONSTANT;
    return read_number(reader, size, item, &buffer->memory, &buffer->expected.low);
}

static bool read_bound(const Document *document, const cJSON *item, double limit, double *bound)
{
    if (item && !(cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble < limit))
        return document_fail(document, item,
                             limit == 1 ? "expected a number from 0 to below 1"
                                        : "expected a number that isn't negative");
    *bound = item ? item->valuedouble : 0;
    return true;
}

// The problem's own tolerance is meant for reals, so integers take no relative part from it.
static bool read_tolerance(const Document *document, const cJSON *own, ProblemBuffer *buffer)
{
    static const char *const fields[] = {"rtol", "atol"};
    const cJSON *item = own ? own : json_get(document->root, "tolerance");
    ElementRule *rule = &buffer->memory.rule;
    bool is_real = scalar_is_real(rule->type.scalar);
    double relative = is_real ? usual_tolerances[rule->type.scalar - SCALAR_HALF] : 0, absolute = 0;
    if (cJSON_IsString(item) && strcmp(item->valuestring, "exact") == 0) {
        rule->same_bytes = true;
        return true;
    }
    if (item && !cJSON_IsNumber(item) && !cJSON_IsObject(item))
        return document_fail(document, item, "expected a number, \"exact\", or 'rtol' and 'atol'");
    if (cJSON_IsObject(item)
            ? !document_check_fields(document, item, &(Names)NAMES("field", fields)) ||
                  !read_bound(document, json_get(item, "rtol"), 1, &relative) ||
                  !read_bound(document, json_get(item, "atol"), INFINITY, &absolute)
            : item && !read_bound(document, item, 1, &relative))
        return false;
    buffer->scaled = !cJSON_IsObject(item);
    buffer->usual_tolerance = !item;
    rule->relative = is_real || own ? relative : 0;
    rule->absolute = fmax(absolute, is_real ? finest_steps[rule->type.scalar - SCALAR_HALF]
                                    : own   ? 0
                                            : rule->absolute);
    return true;
}

bool reader_contents(ProblemReader *reader, const ProblemSize *size, const cJSON *item,
                     ProblemBuffer *buffer, uint64_t *hash)
{
    const Document *document = reader->document;
    const cJSON *expect = json_get(item, "expect"), *tolerance = json_get(item, "tolerance");
    Memory *memory = &buffer->memory;
    if ((expect || tolerance) && !role_is_output(memory->role))
        return document_fail(document, expect ? expect : tolerance,
                             "only the roles output and input_output are compared");
    if (!read_first(reader, size, item, buffer, hash) ||
        !read_expected(reader, size, expect, buffer, hash))
        return false;
    bool has_data = buffer->first.kind != DATA_NONE;
    memory->poisoned = memory->role == ROLE_OUTPUT && !has_data;
    memory->restored =
        memory->role == ROLE_INPUT_OUTPUT || (memory->role == ROLE_SCRATCH && has_data);
    if (!memory->bytes && !buffer->count)
        return document_fail(document, item, "the field 'count' is missing");
    return !role_is_output(memory->role) || read_tolerance(document, tolerance, buffer);
}
