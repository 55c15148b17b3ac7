// The data of a launch. The driver reads it straight into mapped files, by commands that wait for
// just what the launch waits for, so nothing blocks and a crash of the program loses nothing.
#include "capture/layer/layer.h"

#include <sys/mman.h>

static bool overlap(const SavedMemory *a, const SavedMemory *b)
{
    return a->root == b->root && a->start < b->start + b->bytes && b->start < a->start + a->bytes;
}

size_t saved_launch_find(const SavedLaunch *snapshot, const SavedMemory *argument)
{
    size_t position = 0;
    while (position < snapshot->buffer_count && !overlap(&snapshot->buffers[position], argument))
        position++;
    return position;
}

// Arguments that share bytes must do so in the problem too, so they become one buffer.
static void add_buffer(SavedLaunch *snapshot, SavedMemory added)
{
    for (size_t i; (i = saved_launch_find(snapshot, &added)) < snapshot->buffer_count;) {
        SavedMemory other = snapshot->buffers[i];
        snapshot->buffers[i] = snapshot->buffers[--snapshot->buffer_count];
        size_t end = added.start + added.bytes, other_end = other.start + other.bytes;
        added.start = other.start < added.start ? other.start : added.start;
        added.bytes = (other_end > end ? other_end : end) - added.start;
        if (other.memory != added.memory) {
            added.memory = added.root;
            added.flags = CL_MEM_HOST_NO_ACCESS; // whatever the root's are, a copy is allowed
        }
    }
    snapshot->buffers[snapshot->buffer_count++] = added;
}

static const char *add_argument(SavedLaunch *snapshot, const TrackedArgument *argument,
                                SavedMemory *memory)
{
    if (argument->kind == ARGUMENT_UNSET)
        return "an argument was set through an extension, as unified shared memory (USM) is";
    if (argument->kind == ARGUMENT_SHARED)
        return "it takes shared virtual memory (SVM)";
    if (argument->kind == ARGUMENT_SAMPLER && !handles_find(HANDLE_SAMPLER, argument->handle))
        return "the program had released its sampler";
    if (argument->kind != ARGUMENT_MEMORY)
        return NULL;
    const char *refusal = memory_describe(argument->handle, memory);
    if (!refusal)
        add_buffer(snapshot, *memory);
    return refusal;
}

SavedLaunch *saved_launch_new(const TrackedKernel *kernel, LaunchCount *count, const char **refusal)
{
    size_t room = kernel->argument_count;
    SavedLaunch *snapshot = calloc(1, sizeof *snapshot + 2 * room * sizeof(SavedMemory));
    *refusal = snapshot ? NULL : NO_MEMORY;
    if (!snapshot)
        return NULL;
    SavedMemory *memory = (SavedMemory *)(snapshot + 1);
    *snapshot = (SavedLaunch){count, memory, memory + room};
    for (size_t i = 0; i < room && !*refusal; i++)
        *refusal = add_argument(snapshot, &kernel->arguments[i], &memory[i]);
    uint64_t key = count->key;
    for (size_t i = 0; i < snapshot->buffer_count && !*refusal; i++) {
        SavedMemory *buffer = &snapshot->buffers[i];
        *refusal =
            files_create_mapped(files_path(BEFORE_FILE, key, i), buffer->bytes, &buffer->before);
        if (!*refusal)
            *refusal =
                files_create_mapped(files_path(AFTER_FILE, key, i), buffer->bytes, &buffer->after);
    }
    if (!*refusal)
        return snapshot;
    saved_launch_finish(snapshot);
    return NULL;
}

void saved_launch_finish(SavedLaunch *snapshot)
{
    LaunchCount *count = snapshot->count;
    uint64_t key = count->key;
    if (snapshot->is_discarded)
        count->has_inputs = count->has_outputs = 0;
    for (size_t i = 0; i < snapshot->buffer_count; i++) {
        const SavedMemory *buffer = &snapshot->buffers[i];
        if (buffer->after &&
            (!count->has_outputs || memcmp(buffer->before, buffer->after, buffer->bytes) == 0))
            files_remove(files_path(AFTER_FILE, key, i), buffer->bytes);
        if (buffer->before && !count->has_inputs)
            files_remove(files_path(BEFORE_FILE, key, i), buffer->bytes);
        if (buffer->after)
            munmap(buffer->after, buffer->bytes);
        if (buffer->before)
            munmap(buffer->before, buffer->bytes);
    }
    if (snapshot->is_discarded)
        count->is_claimed = 0;
    if (snapshot->last)
        next.clReleaseEvent(snapshot->last);
    free(snapshot);
}

static void set_last(SavedLaunch *snapshot, cl_event event)
{
    if (snapshot->last)
        next.clReleaseEvent(snapshot->last);
    snapshot->last = event;
}

// Each read waits for the one before, which orders them on any queue. The last one sets the flag.
static bool read_all(SavedLaunch *snapshot, const LaunchCall *call, bool after)
{
    cl_context context = NULL;
    next.clGetCommandQueueInfo(call->queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    uint32_t one = 1;
    SavedMemory flag = {next.clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof one, &one, NULL),
                        .bytes = sizeof one, .before = (void *)&snapshot->count->has_inputs,
                        .after = (void *)&snapshot->count->has_outputs};
    bool ok = flag.memory;
    for (size_t i = 0; ok && i <= snapshot->buffer_count; i++) {
        const SavedMemory *buffer = i < snapshot->buffer_count ? &snapshot->buffers[i] : &flag;
        cl_event read;
        ok = memory_read(call->queue, buffer, after ? buffer->after : buffer->before,
                         snapshot->last ? 1 : call->wait_count,
                         snapshot->last ? &snapshot->last : call->wait_list, &read) == CL_SUCCESS;
        if (ok)
            set_last(snapshot, read);
    }
    if (flag.memory)
        next.clReleaseMemObject(flag.memory);
    return ok;
}

cl_int saved_launch_enqueue(SavedLaunch *snapshot, const LaunchCall *call, cl_event *launched)
{
    bool has_inputs = read_all(snapshot, call, false);
    LaunchCall ours = *call;
    ours.event = launched;
    // If the kernel crashes the program, its inputs are what the user wants to see.
    bool waits = snapshot->last && events_wait(call->queue, snapshot->last);
    if (snapshot->last) {
        ours.wait_count = 1;
        ours.wait_list = &snapshot->last;
    }
    cl_int status = call_enqueue(&ours);
    snapshot->is_discarded = status != CL_SUCCESS;
    waits = waits && (status != CL_SUCCESS || events_wait(call->queue, *launched));
    // Once the program has the event, it may change or free the memory as soon as the launch ends.
    if (status == CL_SUCCESS && has_inputs && (waits || !call->event)) {
        next.clRetainEvent(*launched);
        set_last(snapshot, *launched);
        read_all(snapshot, call, true);
    }
    if (!snapshot->last || (waits && events_wait(call->queue, snapshot->last)))
        saved_launch_finish(snapshot);
    else
        events_watch(snapshot->last, NULL, snapshot);
    return status;
}
