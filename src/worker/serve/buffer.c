#include "worker/serve/buffer.h"

#include "base/hash.h"

#include <string.h>

// A multiple of every driver's alignment for a sub-buffer.
enum { GUARD_BYTES = 1 << 16, MOST_BUFFERS = 512 };

struct Buffers {
    VECTOR(Buffer *) kept;
    size_t kept_bytes;
    uint64_t round;
    void *staging;
    size_t staging_bytes;
};

static struct Buffers *buffers_of(WorkerState *state)
{
    if (!state->buffers)
        state->buffers = xcalloc(1, sizeof *state->buffers);
    return state->buffers;
}

void buffers_start_round(WorkerState *state)
{
    buffers_of(state)->round++;
}

static void buffer_free(Buffer *buffer)
{
    if (buffer->memory)
        cl.ReleaseMemObject(buffer->memory);
    if (buffer->whole)
        cl.ReleaseMemObject(buffer->whole);
    free(buffer->name);
    free(buffer);
}

// Drops the buffer that has been unused for longest. False when all are in use.
static bool drop_oldest(struct Buffers *buffers)
{
    Buffer **oldest = NULL;
    vector_each (buffer, &buffers->kept)
        if ((*buffer)->last_round < (oldest ? (*oldest)->last_round : buffers->round))
            oldest = buffer;
    if (!oldest)
        return false;
    buffers->kept_bytes -= (*oldest)->bytes;
    buffer_free(*oldest);
    *oldest = buffers->kept.items[--buffers->kept.count];
    return true;
}

// The host goes through the whole buffer, and only kernels through the part.
static cl_int write_at(WorkerState *state, const Buffer *buffer, size_t offset, size_t bytes,
                       const void *content)
{
    return cl.EnqueueWriteBuffer(state->runtime.queue, buffer->whole, CL_TRUE, offset, bytes,
                                 content, 0, NULL, NULL);
}

static bool read_at(WorkerState *state, const Buffer *buffer, size_t offset, size_t bytes,
                    void *content, Error *error)
{
    return opencl_check(cl.EnqueueReadBuffer(state->runtime.queue, buffer->whole, CL_TRUE, offset,
                                             bytes, content, 0, NULL, NULL),
                        error, "can't read a buffer back");
}

static void draw_zone(Guard guard, uint8_t zone[GUARD_BYTES])
{
    uint16_t pattern = (uint16_t)guard;
    for (size_t at = 0; at < GUARD_BYTES; at += sizeof pattern)
        memcpy(zone + at, &pattern, sizeof pattern);
}

static cl_int allocate(WorkerState *state, Buffer *buffer)
{
    cl_int status;
    buffer->whole = cl.CreateBuffer(state->runtime.context, CL_MEM_READ_WRITE,
                                    buffer->bytes + 2 * buffer->guard_bytes, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    if (!buffer->guard_bytes)
        return cl.RetainMemObject(buffer->memory = buffer->whole);
    uint8_t zone[GUARD_BYTES];
    draw_zone(buffer->guard, zone);
    status = write_at(state, buffer, 0, sizeof zone, zone);
    if (status == CL_SUCCESS)
        status = write_at(state, buffer, sizeof zone + buffer->bytes, sizeof zone, zone);
    if (status == CL_SUCCESS)
        buffer->memory =
            cl.CreateSubBuffer(buffer->whole, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION,
                               &(cl_buffer_region){sizeof zone, buffer->bytes}, &status);
    return status;
}

// A simulator reports reads outside a buffer too, which guard zones would hide from it. And a
// buffer as large as the device allows has no room for them.
static size_t guard_bytes_for(const Device *device, size_t bytes)
{
    int64_t limit = device->max_allocation_bytes;
    bool has_room = !limit || bytes + 2 * (size_t)GUARD_BYTES <= (size_t)limit;
    return has_room && !device_is_simulated(device) ? GUARD_BYTES : 0;
}

Buffer *buffer_get(WorkerState *state, const char *name, size_t bytes, Guard guard, Error *error)
{
    struct Buffers *buffers = buffers_of(state);
    vector_each (kept, &buffers->kept) {
        if ((*kept)->bytes == bytes && strcmp((*kept)->name, name) == 0) {
            (*kept)->last_round = buffers->round;
            return *kept;
        }
    }
    while ((buffers->kept_bytes + bytes > state->memory_budget ||
            buffers->kept.count >= MOST_BUFFERS) &&
           drop_oldest(buffers))
        continue;
    Buffer *buffer = xmalloc(sizeof *buffer);
    *buffer = (Buffer){
        .bytes = bytes,
        .guard_bytes = guard_bytes_for(state->device, bytes),
        .guard = guard,
        .name = xstrdup(name),
        .last_round = buffers->round,
    };
    if (!opencl_check(allocate(state, buffer), error, "can't allocate %zu bytes", bytes)) {
        buffer_free(buffer);
        return NULL;
    }
    vector_push(&buffers->kept, buffer);
    buffers->kept_bytes += bytes;
    return buffer;
}

void buffers_free(WorkerState *state)
{
    SCOPED struct Buffers *buffers = buffers_of(state);
    vector_each (buffer, &buffers->kept)
        buffer_free(*buffer);
    vector_free(&buffers->kept);
    free(buffers->staging);
    state->buffers = NULL;
}

void *buffer_staging(WorkerState *state, const Buffer *buffer)
{
    struct Buffers *buffers = buffers_of(state);
    if (buffers->staging_bytes < buffer->bytes) {
        free(buffers->staging);
        buffers->staging = xmalloc(buffer->bytes);
        buffers->staging_bytes = buffer->bytes;
    }
    return buffers->staging;
}

bool buffer_write(WorkerState *state, Buffer *buffer, const void *content, Error *error)
{
    buffer->checksum = hash_block(HASH_START, content, buffer->bytes);
    buffer->written =
        opencl_check(write_at(state, buffer, buffer->guard_bytes, buffer->bytes, content), error,
                     "can't write %zu bytes to the device", buffer->bytes);
    return buffer->written;
}

bool buffer_fill(WorkerState *state, const Buffer *buffer, uint8_t byte, Error *error)
{
    return opencl_check(
        runtime_fill(&state->runtime, buffer->whole, buffer->guard_bytes, buffer->bytes, byte),
        error, "can't fill %zu bytes on the device", buffer->bytes);
}

const void *buffer_read(WorkerState *state, const Buffer *buffer, Error *error)
{
    void *content = buffer_staging(state, buffer);
    return read_at(state, buffer, buffer->guard_bytes, buffer->bytes, content, error) ? content
                                                                                      : NULL;
}

bool buffer_check_guards(WorkerState *state, const Buffer *buffer, const char *what, Error *error)
{
    if (!buffer->guard_bytes)
        return true;
    uint8_t before[GUARD_BYTES], after[GUARD_BYTES], intact[GUARD_BYTES];
    draw_zone(buffer->guard, intact);
    if (!read_at(state, buffer, 0, GUARD_BYTES, before, error) ||
        !read_at(state, buffer, GUARD_BYTES + buffer->bytes, GUARD_BYTES, after, error))
        return false;
    if (memcmp(before, intact, GUARD_BYTES) == 0 && memcmp(after, intact, GUARD_BYTES) == 0)
        return true;
    size_t gap = 0;
    while (after[gap] == intact[gap] &&
           before[GUARD_BYTES - 1 - gap] == intact[GUARD_BYTES - 1 - gap])
        gap++;
    return error_set(error, ERROR_INPUT, "it writes out of bounds: at byte %zu %s of %s", gap + 1,
                     after[gap] == intact[gap] ? "before the start" : "past the end", what);
}

bool buffer_check_unchanged(WorkerState *state, const Buffer *buffer, const char *what,
                            Error *error)
{
    const void *content = buffer_read(state, buffer, error);
    return content &&
           (hash_block(HASH_START, content, buffer->bytes) == buffer->checksum ||
            error_set(error, ERROR_INPUT, "it writes to %s, which it may only read", what));
}
