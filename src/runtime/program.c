#include "runtime/runtime.h"

#include "base/hash.h"
#include "device/retarget.h"

#include <string.h>

enum { KEPT_PROGRAMS = 32, MOST_QUOTED_BYTES = 300 };

// Oclgrind can't run all that its optimiser makes, nor the aliasing hints that inlining leaves.
#define SIMULATOR_OPTIONS " -cl-opt-disable -Dalways_inline= -DOCLGRIND"

typedef struct {
    uint64_t hash;
    cl_program program;
    char *log;
    uint64_t last_use; // 0 for a free slot
} CachedProgram;

struct ProgramCache {
    CachedProgram slots[KEPT_PROGRAMS];
    uint64_t uses;
};

static void built_free(CachedProgram *built)
{
    if (built->program)
        cl.ReleaseProgram(built->program);
    free(built->log);
    *built = (CachedProgram){0};
}

// The one with that hash, or else the one that has been unused for longest.
static CachedProgram *find_slot(struct ProgramCache *programs, uint64_t hash)
{
    CachedProgram *oldest = programs->slots;
    for (CachedProgram *built = programs->slots; built < programs->slots + KEPT_PROGRAMS; built++) {
        if (built->program && built->hash == hash)
            return built;
        if (built->last_use < oldest->last_use)
            oldest = built;
    }
    built_free(oldest);
    return oldest;
}

static char *read_log(const Runtime *runtime, cl_program program)
{
    size_t size = 0;
    cl.GetProgramBuildInfo(program, runtime->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    SCOPED char *raw = xcalloc(size + 1, 1);
    cl.GetProgramBuildInfo(program, runtime->id, CL_PROGRAM_BUILD_LOG, size, raw, NULL);
    const char *text = text_trim(raw);
    return xasprintf("%s%s", text, *text ? "\n" : "");
}

// It is usually the whole story.
static char *first_error(const char *log)
{
    const char *line = strcasestr(log, "error:");
    if (!line)
        line = log;
    while (line > log && line[-1] != '\n')
        line--;
    char *quoted = xstrndup(line, strcspn(line, "\n"));
    quoted[text_whole_characters(quoted, MOST_QUOTED_BYTES)] = '\0';
    return quoted;
}

char *program_first_error(const Runtime *runtime, cl_program program)
{
    SCOPED char *log = read_log(runtime, program);
    return first_error(log);
}

static bool explain_failure(cl_int status, const char *options, const char *log, Error *error)
{
    SCOPED char *quoted = first_error(log);
    if (status == CL_INVALID_BUILD_OPTIONS)
        return error_set(error, ERROR_DEVICE, "the driver refuses the build options '%s'", options);
    if (*quoted)
        return error_set(error, ERROR_DEVICE, "it doesn't compile: %s", quoted);
    return opencl_check(status, error, "it doesn't compile");
}

static bool compile(Runtime *runtime, const char *source, const char *options, CachedProgram *built,
                    Error *error)
{
    cl_int status;
    built->program = cl.CreateProgramWithSource(runtime->context, 1, &source, NULL, &status);
    if (!opencl_check(status, error, "can't create the program"))
        return false;
    SCOPED char *all_options =
        xasprintf("%s%s", options, device_is_simulated(runtime->device) ? SIMULATOR_OPTIONS : "");
    status = cl.BuildProgram(built->program, 1, &runtime->id, all_options, NULL, NULL);
    if (status == CL_SUCCESS && strstr(options, RETARGET_OPTION))
        status = retarget_program(runtime->context, runtime->id, options, &built->program);
    built->log = read_log(runtime, built->program);
    return status == CL_SUCCESS || explain_failure(status, options, built->log, error);
}

cl_program program_build(Runtime *runtime, const char *source, const char *options, Text *log,
                         Error *error)
{
    if (!runtime->programs)
        runtime->programs = xcalloc(1, sizeof *runtime->programs);
    uint64_t hash = hash_string(hash_bytes(HASH_START, options, strlen(options) + 1), source);
    CachedProgram *built = find_slot(runtime->programs, hash);
    bool ok = built->program || compile(runtime, source, options, built, error);
    if (log && built->log)
        text_append(log, built->log);
    built->hash = hash;
    built->last_use = ++runtime->programs->uses;
    if (!ok)
        built_free(built);
    return built->program;
}

void programs_free(Runtime *runtime)
{
    for (size_t i = 0; runtime->programs && i < KEPT_PROGRAMS; i++)
        built_free(&runtime->programs->slots[i]);
    free(runtime->programs);
    runtime->programs = NULL;
}
