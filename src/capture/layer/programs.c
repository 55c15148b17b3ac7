// Follows a program from its source or binary to its id.
#include "capture/layer/includes.h"
#include "capture/layer/layer.h"

#include <unistd.h>

#define BUILD_NOTICE void(CL_CALLBACK * notify)(cl_program, void *), void *data
#define BUILDS_DIFFER "its program is built differently for each of several devices"

static void release_program(void *data)
{
    TrackedProgram *program = data;
    apply_release_rebuilt(program->rebuilt);
    free(program->source);
    free(program->expanded);
    free(program->options);
    free(program);
}

// Takes over the strings.
static cl_program track(cl_program handle, TrackedProgram known)
{
    TrackedProgram *program = malloc(sizeof *program);
    if (program)
        memcpy(program, &known, sizeof known);
    handles_add(HANDLE_PROGRAM, handle, program, release_program);
    return handle;
}

static bool is_saved(char *path)
{
    bool exists = path && access(path, F_OK) == 0;
    free(path);
    return exists;
}

static void identify(TrackedProgram *program, const char *source, const char *options)
{
    program->id =
        table ? apply_find_program(source, strlen(source), options) : program_id(source, options);
    if (table || is_saved(files_path(SOURCE_FILE, program->id)))
        return;
    program->refusal =
        files_write(files_path(OPTIONS_FILE, program->id), options, strlen(options), true);
    if (!program->refusal)
        program->refusal =
            files_write(files_path(SOURCE_FILE, program->id), source, strlen(source), true);
    program->id = program->refusal ? 0 : program->id;
}

static cl_program create_with_source(cl_context context, cl_uint count, const char **parts,
                                     const size_t *lengths, cl_int *status)
{
    cl_program handle = next.clCreateProgramWithSource(context, count, parts, lengths, status);
    TrackedProgram program = {.refusal = NO_MEMORY};
    size_t length = 0;
    FILE *text = handle ? open_memstream(&program.source, &length) : NULL;
    if (!text)
        return track(handle, program);
    for (cl_uint i = 0; i < count; i++)
        fwrite(parts[i], 1, lengths && lengths[i] ? lengths[i] : strlen(parts[i]), text);
    bool is_whole = !ferror(text);
    is_whole = fclose(text) == 0 && is_whole;
    // A length often counts the terminator. Elsewhere, drivers differ in what a NUL means.
    while (is_whole && length && !program.source[length - 1])
        length--;
    if (!is_whole || strlen(program.source) != length) {
        program.refusal = is_whole ? "its source has a NUL character in it" : NO_MEMORY;
        free(program.source);
        program.source = NULL;
    }
    return track(handle, program);
}

// The id of the program that gave this binary during a capture, or 0.
static uint64_t find_binary(const unsigned char *binary, size_t length)
{
    if (table)
        return apply_find_program(binary, length, NULL);
    uint64_t id = 0;
    size_t size;
    char *path = files_path(BINARY_FILE, hash_bytes(HASH_START, binary, length));
    char *saved = path ? files_read(path, sizeof id + length, &size) : NULL;
    if (saved && size == sizeof id + length && memcmp(saved + sizeof id, binary, length) == 0)
        memcpy(&id, saved, sizeof id);
    free(saved);
    free(path);
    return id;
}

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries,
                                     cl_int *statuses, cl_int *status)
{
    cl_program handle = next.clCreateProgramWithBinary(context, count, devices, lengths, binaries,
                                                       statuses, status);
    uint64_t id = handle ? find_binary(binaries[0], lengths[0]) : 0;
    for (cl_uint i = 1; id && i < count; i++)
        id = find_binary(binaries[i], lengths[i]) == id ? id : 0;
    return track(handle, (TrackedProgram){
                             .id = id,
                             .refusal = id ? NULL
                                           : "its program was loaded as a binary; if that comes "
                                             "from a cache, empty the cache and capture again"});
}

static cl_program create_with_il(cl_context context, const void *il, size_t length, cl_int *status)
{
    return track(next.clCreateProgramWithIL(context, il, length, status),
                 (TrackedProgram){.refusal = "its program is SPIR-V or another intermediate "
                                             "language, not OpenCL C"});
}

static cl_uint count_devices(cl_program handle)
{
    cl_uint count = 0;
    next.clGetProgramInfo(handle, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
    return count;
}

// With those that drivers add from the environment. The caller frees it.
static char *all_options(const char *given)
{
    static const char *const variables[] = {"POCL_EXTRA_BUILD_FLAGS", "AMD_OCL_BUILD_OPTIONS",
                                            "AMD_OCL_BUILD_OPTIONS_APPEND"};
    char *options = strdup(given ? given : ""), *longer;
    for (size_t i = 0; options && i < sizeof variables / sizeof *variables; i++) {
        const char *more = getenv(variables[i]);
        if (!more)
            continue;
        int length = asprintf(&longer, "%s %s", options, more);
        free(options);
        options = length < 0 ? NULL : longer;
    }
    return options;
}

// Before the driver's call, whose notice may already create kernels. `headers` is NULL for a build.
static void prepare(cl_program handle, cl_uint device_count, const char *given,
                    const EmbeddedHeaders *headers)
{
    TrackedProgram *program = handles_find(HANDLE_PROGRAM, handle);
    if (!program || !program->source)
        return;
    char *options = all_options(given);
    char *expanded =
        options ? includes_expand(program->source, options, headers, &program->refusal) : NULL;
    bool differs = program->was_built && device_count && device_count < count_devices(handle) &&
                   !(expanded && program->expanded && strcmp(expanded, program->expanded) == 0 &&
                     strcmp(options, program->options) == 0);
    free(program->expanded);
    free(program->options);
    program->options = options;
    program->expanded = expanded;
    program->was_built = true;
    program->id = 0;
    if (differs || !program->options) {
        free(program->expanded);
        program->expanded = NULL;
        program->refusal = differs ? BUILDS_DIFFER : NO_MEMORY;
    } else if (expanded && !headers) {
        identify(program, expanded, options);
    }
}

// The build before a refused one may still be in force.
static cl_int conclude(cl_program handle, cl_int status)
{
    TrackedProgram *program = status == CL_SUCCESS ? NULL : handles_find(HANDLE_PROGRAM, handle);
    if (program) {
        free(program->expanded);
        program->expanded = NULL;
        program->id = 0;
        program->refusal = "the latest build of its program failed";
    }
    return status;
}

static cl_int build(cl_program handle, cl_uint count, const cl_device_id *devices,
                    const char *options, BUILD_NOTICE)
{
    prepare(handle, count, options, NULL);
    return conclude(handle, next.clBuildProgram(handle, count, devices, options, notify, data));
}

static cl_int compile(cl_program handle, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint header_count, const cl_program *header_programs,
                      const char **names, BUILD_NOTICE)
{
    EmbeddedHeaders headers = {0, names, calloc(header_count + 1, sizeof(char *))};
    for (; headers.sources && header_programs && names && headers.count < header_count;
         headers.count++) {
        const TrackedProgram *header = handles_find(HANDLE_PROGRAM, header_programs[headers.count]);
        if (!header || !names[headers.count] || !(headers.sources[headers.count] = header->source))
            break;
    }
    prepare(handle, count, options, &headers);
    free(headers.sources);
    if (headers.count < header_count)
        conclude(handle, CL_INVALID_VALUE);
    return conclude(handle, next.clCompileProgram(handle, count, devices, options, header_count,
                                                  header_programs, names, notify, data));
}

// Makes one source of the inputs, or returns why it can't.
static const char *join(TrackedProgram *linked, cl_uint count, const cl_program *inputs)
{
    for (cl_uint i = 0; i < count; i++) {
        const TrackedProgram *input = handles_find(HANDLE_PROGRAM, inputs[i]);
        if (!input || !input->expanded)
            return input && input->refusal ? input->refusal : UNKNOWN_ORIGIN;
        if (!i && !(linked->options = strdup(input->options)))
            return NO_MEMORY;
        if (strcmp(input->options, linked->options) != 0)
            return "its program is linked from sources that were compiled with different options";
        char *joined;
        if (asprintf(&joined, "%s%s%s", i ? linked->expanded : "", i ? UNIT_SEPARATOR : "",
                     input->expanded) < 0)
            return NO_MEMORY;
        free(linked->expanded);
        linked->expanded = joined;
    }
    return count ? NULL : UNKNOWN_ORIGIN;
}

static cl_program link_programs(cl_context context, cl_uint count, const cl_device_id *devices,
                                const char *options, cl_uint input_count, const cl_program *inputs,
                                BUILD_NOTICE, cl_int *status)
{
    cl_program handle = next.clLinkProgram(context, count, devices, options, input_count, inputs,
                                           notify, data, status);
    if (!handle)
        return NULL;
    TrackedProgram linked = {0};
    linked.refusal = join(&linked, input_count, inputs);
    options = options ? options : "";
    char *both;
    if (linked.refusal) {
        free(linked.expanded);
        linked.expanded = NULL;
    } else if (!strstr(options, "-create-library") &&
               asprintf(&both, "%s%s%s", linked.options, *options ? " " : "", options) >= 0) {
        identify(&linked, linked.expanded, both);
        free(both);
    }
    return track(handle, linked);
}

static void save_binary(uint64_t id, const unsigned char *binary, size_t length)
{
    char *bytes = length <= MOST_BINARY_BYTES && !find_binary(binary, length)
                      ? malloc(sizeof id + length)
                      : NULL;
    if (!bytes)
        return;
    memcpy(bytes, &id, sizeof id);
    memcpy(bytes + sizeof id, binary, length);
    files_write(files_path(BINARY_FILE, hash_bytes(HASH_START, binary, length)), bytes,
                sizeof id + length, true);
    free(bytes);
}

// A program that asks for a binary may load it next time, in place of the source.
static cl_int get_info(cl_program handle, cl_program_info what, size_t room, void *value,
                       size_t *size)
{
    cl_int status = next.clGetProgramInfo(handle, what, room, value, size);
    const TrackedProgram *program = what == CL_PROGRAM_BINARIES && value && status == CL_SUCCESS
                                        ? handles_find(HANDLE_PROGRAM, handle)
                                        : NULL;
    cl_uint count = program && program->id ? count_devices(handle) : 0;
    size_t *lengths = count ? calloc(count, sizeof *lengths) : NULL;
    if (lengths)
        next.clGetProgramInfo(handle, CL_PROGRAM_BINARY_SIZES, count * sizeof *lengths, lengths,
                              NULL);
    unsigned char **binaries = value;
    for (cl_uint i = 0; lengths && i < count && i < room / sizeof *binaries; i++)
        if (lengths[i] && binaries[i])
            save_binary(program->id, binaries[i], lengths[i]);
    free(lengths);
    return status;
}

void programs_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateProgramWithSource = create_with_source;
    hooks->clCreateProgramWithBinary = create_with_binary;
    hooks->clCreateProgramWithIL = create_with_il;
    hooks->clBuildProgram = build;
    hooks->clCompileProgram = compile;
    hooks->clLinkProgram = link_programs;
    if (counts)
        hooks->clGetProgramInfo = get_info;
}
