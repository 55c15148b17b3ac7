#include "worker/serve/bound_memory.h"

#include "worker/serve/buffer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Buffer *buffer; // the worker keeps it; NULL for an image or a view
    cl_mem own;     // an image or a view
} DeviceMemory;

struct BoundMemory {
    MemoryPlan plan;
    DeviceMemory *objects; // by memory
    VECTOR(cl_sampler) samplers;
    int descriptor;
    char *block; // read-only, since on a CPU a kernel can write anywhere in the worker
    size_t block_bytes;
};

void bound_memory_free(BoundMemory *bound)
{
    if (!bound)
        return;
    for (size_t i = 0; bound->objects && i < bound->plan.memories.count; i++)
        if (bound->objects[i].own)
            cl.ReleaseMemObject(bound->objects[i].own);
    vector_each (sampler, &bound->samplers)
        cl.ReleaseSampler(*sampler);
    if (bound->block != MAP_FAILED)
        munmap(bound->block, bound->block_bytes);
    if (bound->descriptor >= 0)
        close(bound->descriptor);
    vector_free(&bound->samplers);
    memory_plan_free(&bound->plan);
    free(bound->objects);
    free(bound);
}

static DeviceMemory *object_of(const BoundMemory *bound, const Memory *memory)
{
    return &bound->objects[memory - bound->plan.memories.items];
}

static bool write_first_content(WorkerState *state, const BoundMemory *bound, const Memory *memory,
                                Error *error)
{
    const DeviceMemory *object = object_of(bound, memory);
    if (object->buffer)
        return memory->first_content == NO_CONTENT
                   ? buffer_fill(state, object->buffer, 0, error)
                   : buffer_write(state, object->buffer, bound->block + memory->first_content,
                                  error);
    if (!memory->image.width)
        return true;
    SCOPED char *zeros =
        memory->first_content == NO_CONTENT ? xcalloc((size_t)memory->bytes, 1) : NULL;
    size_t region[] = {(size_t)memory->image.width, (size_t)memory->image.height, 1};
    return opencl_check(cl.EnqueueWriteImage(
                            state->runtime.queue, object->own, CL_TRUE, (size_t[3]){0}, region, 0,
                            0, zeros ? zeros : bound->block + memory->first_content, 0, NULL, NULL),
                        error, "can't write the image %s", memory->name);
}

static bool create_image(WorkerState *state, const Memory *memory, cl_mem *image, Error *error)
{
    cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, (size_t)memory->image.width,
                                 (size_t)memory->image.height};
    // A device can read some formats that it can't write.
    cl_int status;
    *image = cl.CreateImage(state->runtime.context,
                            memory->role == ROLE_INPUT ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE,
                            &(cl_image_format){memory->image.order, memory->image.channel_type},
                            &description, NULL, &status);
    return opencl_check(status, error, "the device can't make the image %s", memory->name);
}

static bool create_view(const BoundMemory *bound, const Memory *memory, cl_mem *view, Error *error)
{
    const Buffer *parent = bound->objects[memory->parent].buffer;
    cl_buffer_region region = {parent->guard_bytes + (size_t)memory->offset, (size_t)memory->bytes};
    cl_int status;
    *view = cl.CreateSubBuffer(parent->whole, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                               &region, &status);
    return opencl_check(status, error, "can't make the view %s at byte %" PRId64, memory->name,
                        memory->offset);
}

// An input's name says whose content it has, so that later trials find it written.
static bool create(WorkerState *state, const BoundMemory *bound, const Memory *memory,
                   int64_t reference, Error *error)
{
    static const Guard guards[] = {GUARD_INPUT, GUARD_OUTPUT, GUARD_OUTPUT, GUARD_SCRATCH};
    DeviceMemory *object = object_of(bound, memory);
    bool is_input = memory->role == ROLE_INPUT;
    if (!memory->bytes)
        return true;
    if (memory->parent != NO_PARENT)
        return create_view(bound, memory, &object->own, error);
    if (memory->image.width)
        return create_image(state, memory, &object->own, error) &&
               (!is_input || write_first_content(state, bound, memory, error));
    SCOPED char *name =
        xasprintf("problem %" PRId64 " role %d memory %td", is_input ? reference : 0,
                  (int)memory->role, object - bound->objects);
    object->buffer = buffer_get(state, name, (size_t)memory->bytes, guards[memory->role], error);
    return object->buffer && (!is_input || object->buffer->written ||
                              write_first_content(state, bound, memory, error));
}

static cl_int set_argument(WorkerState *state, BoundMemory *bound, cl_kernel kernel, cl_uint index,
                           const Argument *argument)
{
    if (argument->kind == ARGUMENT_VALUE || argument->kind == ARGUMENT_LOCAL)
        return cl.SetKernelArg(
            kernel, index, (size_t)argument->bytes,
            argument->kind == ARGUMENT_VALUE ? bound->plan.values.data + argument->position : NULL);
    if (argument->kind == ARGUMENT_SAMPLER) {
        const SamplerSettings *settings = &argument->sampler;
        cl_int status;
        cl_sampler sampler = cl.CreateSampler(state->runtime.context, settings->normalized,
                                              settings->addressing, settings->filter, &status);
        if (status != CL_SUCCESS)
            return status;
        vector_push(&bound->samplers, sampler);
        return cl.SetKernelArg(kernel, index, sizeof(cl_sampler), &sampler);
    }
    DeviceMemory object =
        argument->kind == ARGUMENT_MEMORY ? bound->objects[argument->position] : (DeviceMemory){0};
    return cl.SetKernelArg(kernel, index, sizeof(cl_mem),
                           object.buffer ? &object.buffer->memory : &object.own);
}

static bool set_arguments(WorkerState *state, BoundMemory *bound, const BuiltPlan *steps,
                          Error *error)
{
    const MemoryPlan *plan = &bound->plan;
    for (size_t launch = 0, first = 0, count; launch < steps->count; launch++, first += count) {
        const BuiltLaunch *step = &steps->items[launch];
        for (count = 0; first + count < plan->arguments.count &&
                        plan->arguments.items[first + count].launch == launch;)
            count++;
        const Argument *arguments = count ? plan->arguments.items + first : NULL;
        if (!arguments_suit_kernel(step, arguments, count, plan, error))
            return false;
        for (cl_uint i = 0; i < count; i++)
            if (!opencl_check(set_argument(state, bound, step->kernel, i, &arguments[i]), error,
                              "%s: parameter %u of '%s' doesn't take it", arguments[i].place, i + 1,
                              step->launch->entry))
                return false;
    }
    return true;
}

static bool map_block(BoundMemory *bound, Error *error)
{
    struct stat status;
    if (fstat(bound->descriptor, &status) == 0) {
        bound->block_bytes = (size_t)status.st_size;
        bound->block = mmap(NULL, bound->block_bytes, PROT_READ, MAP_SHARED, bound->descriptor, 0);
    }
    return bound->block != MAP_FAILED || error_errno(error, "can't map the problem's data");
}

BoundMemory *bound_memory_new(WorkerState *state, const Message *request, const BuiltPlan *steps,
                              Error *error)
{
    BoundMemory *bound = xmalloc(sizeof *bound);
    *bound = (BoundMemory){.descriptor = fcntl(request->descriptor, F_DUPFD_CLOEXEC, 0),
                           .block = MAP_FAILED};
    bool ok = map_block(bound, error) && memory_plan_receive(request, &bound->plan, error);
    bound->objects = xcalloc(bound->plan.memories.count + 1, sizeof *bound->objects);
    int64_t reference = json_integer(request->body, "reference");
    // A view may be listed before its buffer.
    for (int views = 0; views < 2; views++)
        vector_each (memory, &bound->plan.memories)
            if ((memory->parent != NO_PARENT) == views)
                ok = ok && create(state, bound, memory, reference, error);
    if (ok && set_arguments(state, bound, steps, error))
        return bound;
    bound_memory_free(bound);
    return NULL;
}

bool bound_memory_needs_restoring(const BoundMemory *bound)
{
    for (size_t i = 0; bound && i < bound->plan.memories.count; i++)
        if (bound->plan.memories.items[i].restored)
            return true;
    return false;
}

bool bound_memory_reset(WorkerState *state, const BoundMemory *bound, bool first, Error *error)
{
    vector_each (memory, &bound->plan.memories)
        if ((role_is_output(memory->role) || memory->restored ||
             (first && memory->role == ROLE_SCRATCH)) &&
            !write_first_content(state, bound, memory, error))
            return false;
    return true;
}

bool bound_memory_restore(WorkerState *state, const BoundMemory *bound, Error *error)
{
    vector_each (memory, &bound->plan.memories)
        if (memory->restored && !write_first_content(state, bound, memory, error))
            return false;
    return runtime_finish(&state->runtime, NULL, error);
}

static bool check_content(const BoundMemory *bound, const Memory *memory, const char *content,
                          double *worst, Error *error)
{
    size_t bytes = (size_t)memory->bytes;
    if (memory->role == ROLE_INPUT)
        return memcmp(content, bound->block + memory->first_content, bytes) == 0 ||
               error_set(error, ERROR_INPUT,
                         "it writes to the input %s; if it is meant to, give that the role "
                         "input_output",
                         memory->name);
    if (memory->recorded == NO_CONTENT) {
        ExpectedContent expected = {bytes, bound->block + memory->expected,
                                    memory->poisoned ? bound->block + memory->first_content : NULL};
        return expected_compare(&memory->rule, &expected, content, memory->name, worst, error);
    }
    for (size_t done = 0; done < bytes;) {
        ssize_t written =
            pwrite(bound->descriptor, content + done, bytes - done, memory->recorded + (off_t)done);
        if (written <= 0)
            return error_errno(error, "can't pass %s on", memory->name);
        done += (size_t)written;
    }
    return true;
}

static bool check_memory(WorkerState *state, const BoundMemory *bound, const Memory *memory,
                         double *worst, Error *error)
{
    const DeviceMemory *object = object_of(bound, memory);
    if (object->buffer && !buffer_check_guards(state, object->buffer, memory->name, error))
        return false;
    if (memory->role == ROLE_SCRATCH || memory->parent != NO_PARENT)
        return true;
    if (object->buffer) {
        const char *content = buffer_read(state, object->buffer, error);
        return content && check_content(bound, memory, content, worst, error);
    }
    SCOPED char *pixels = xmalloc((size_t)memory->bytes);
    size_t region[] = {(size_t)memory->image.width, (size_t)memory->image.height, 1};
    return opencl_check(cl.EnqueueReadImage(state->runtime.queue, object->own, CL_TRUE,
                                            (size_t[3]){0}, region, 0, 0, pixels, 0, NULL, NULL),
                        error, "can't read the image %s back", memory->name) &&
           check_content(bound, memory, pixels, worst, error);
}

bool bound_memory_check(WorkerState *state, const BoundMemory *bound, cJSON *answer, Error *error)
{
    double worst = 0;
    bool ok = true;
    // An overwritten input is the cause of a wrong output, so it is reported first.
    for (int outputs = 0; outputs < 2; outputs++)
        vector_each (memory, &bound->plan.memories)
            if (role_is_output(memory->role) == outputs)
                ok = ok && check_memory(state, bound, memory, &worst, error);
    cJSON_AddNumberToObject(answer, "worst_error", worst);
    return ok;
}
