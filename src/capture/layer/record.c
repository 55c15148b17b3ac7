// Counts every launch, and describes the first of each kind in a record.
#include "capture/layer/layer.h"

#include <sys/stat.h>

// NULL once there are too many.
static LaunchCount *find_count(uint64_t key)
{
    for (uint64_t i = 0; i < LAUNCH_SLOTS; i++) {
        LaunchCount *count = &counts->slots[((key >> 32) + i) % LAUNCH_SLOTS];
        uint64_t found = count->key;
        if (!found && counts->distinct >= MOST_DISTINCT_LAUNCHES)
            return NULL;
        if (!found && atomic_compare_exchange_strong(&count->key, &found, key)) {
            count->number = ++counts->distinct;
            return count;
        }
        if (found == key)
            return count;
    }
    return NULL;
}

// Without a source the sizes tell nobody anything, so such launches count together.
static uint64_t launch_key(const TrackedKernel *kernel, const DeviceNames *device,
                           const LaunchSizes *sizes)
{
    uint64_t key = hash_string(HASH_START, kernel->entry);
    key = hash_string(hash_string(key, device->name), device->driver);
    key = kernel->program ? hash_bytes(hash_bytes(key, sizes, sizeof *sizes), &kernel->program,
                                       sizeof kernel->program)
                          : hash_string(key, kernel->refusal);
    return key | 1;
}

static void print_string(FILE *out, const char *name, const char *text)
{
    fprintf(out, "\"%s\": \"", name);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at == '"' || *at == '\\')
            fprintf(out, "\\u%04x", *at);
        else
            fputc(*at, out);
    fputs("\",\n", out);
}

static void print_sizes(FILE *out, const char *name, const uint64_t sizes[3])
{
    fprintf(out, "\"%s\": [%" PRIu64 ", %" PRIu64 ", %" PRIu64 "],\n", name, sizes[0], sizes[1],
            sizes[2]);
}

static void print_limits(FILE *out, cl_kernel kernel, cl_device_id device)
{
    size_t items = 0, most[16] = {0}, required[3] = {0};
    next.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof items, &items,
                                  NULL);
    next.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                  sizeof required, required, NULL);
    next.clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof most, most, NULL);
    cl_uint units = 0;
    next.clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    fprintf(out, "\"compute_units\": %u,\n", units);
    print_sizes(out, "most_local", (uint64_t[]){most[0], most[1], most[2]});
    fprintf(out, "\"most_items\": %zu,\n\"requires_local\": %s,\n", items,
            required[0] ? "true" : "false");
}

static cl_uint sampler_info(cl_sampler sampler, cl_sampler_info what)
{
    cl_uint value = 0;
    next.clGetSamplerInfo(sampler, what, sizeof value, &value, NULL);
    return value;
}

static void print_argument(FILE *out, const TrackedArgument *argument, const SavedLaunch *snapshot,
                           const SavedMemory *memory)
{
    if (argument->kind == ARGUMENT_MEMORY) {
        size_t buffer = saved_launch_find(snapshot, memory);
        fprintf(out, "{\"buffer\": %zu, \"offset\": %zu, \"size\": %zu}", buffer,
                memory->start - snapshot->buffers[buffer].start, memory->bytes);
    } else if (argument->kind == ARGUMENT_SAMPLER) {
        fprintf(out, "{\"normalized\": %u, \"addressing\": %u, \"filter\": %u}",
                sampler_info(argument->handle, CL_SAMPLER_NORMALIZED_COORDS),
                sampler_info(argument->handle, CL_SAMPLER_ADDRESSING_MODE),
                sampler_info(argument->handle, CL_SAMPLER_FILTER_MODE));
    } else if (argument->kind == ARGUMENT_LOCAL) {
        fprintf(out, "{\"local\": %zu}", argument->size);
    } else {
        fputs("{\"bytes\": \"", out);
        for (size_t i = 0; i < argument->size; i++)
            fprintf(out, "%02x", argument->value[i]);
        fputs("\"}", out);
    }
}

static void print_data(FILE *out, const TrackedKernel *kernel, const SavedLaunch *snapshot)
{
    fputs("\"buffers\": [", out);
    for (size_t i = 0; i < snapshot->buffer_count; i++) {
        const SavedMemory *buffer = &snapshot->buffers[i];
        fprintf(out, "%s\n  {\"size\": %zu, \"flags\": %" PRIu64, i ? "," : "", buffer->bytes,
                (uint64_t)buffer->flags);
        if (buffer->width)
            fprintf(out, ", \"width\": %zu, \"height\": %zu, \"order\": %u, \"channel_type\": %u",
                    buffer->width, buffer->height, buffer->format.image_channel_order,
                    buffer->format.image_channel_data_type);
        fputc('}', out);
    }
    fputs("],\n\"args\": [", out);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        fputs(i ? ",\n  " : "\n  ", out);
        print_argument(out, &kernel->arguments[i], snapshot, &snapshot->arguments[i]);
    }
    fputs("],\n", out);
}

// Returns the snapshot, unless the record says why there is none.
static SavedLaunch *start_record(const LaunchCall *call, const TrackedKernel *kernel,
                                 const LaunchSizes *sizes, LaunchCount *count)
{
    uint64_t key = count->key;
    char *folder = files_path(LAUNCH_FOLDER, key), *text = NULL;
    if (folder)
        mkdir(folder, 0700);
    free(folder);
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return NULL;
    const char *refusal = kernel->refusal;
    SavedLaunch *snapshot = refusal ? NULL : saved_launch_new(kernel, count, &refusal);
    cl_device_id device = queue_device(call->queue);
    DeviceNames names = device_names(device);
    fputs("{\n", out);
    print_string(out, "entry", kernel->entry);
    print_string(out, "device", names.name);
    print_string(out, "driver", names.driver);
    print_sizes(out, "offset", sizes->offset);
    print_sizes(out, "global", sizes->global);
    print_sizes(out, "local", sizes->local);
    print_limits(out, call->kernel, device);
    if (snapshot)
        print_data(out, kernel, snapshot);
    else
        print_string(out, "refusal", refusal);
    fprintf(out, "\"program\": \"%016" PRIx64 "\"\n}\n", kernel->program);
    if (fclose(out) == 0)
        files_write(files_path(RECORD_FILE, key), text, length, false);
    free(text);
    return snapshot;
}

static cl_int count_launch(LaunchCall call, const TrackedKernel *kernel, const LaunchSizes *sizes,
                           LaunchCount *count)
{
    bool is_first = !count->is_claimed && !atomic_exchange(&count->is_claimed, 1);
    if (is_first)
        events_collect();
    SavedLaunch *snapshot = is_first ? start_record(&call, kernel, sizes, count) : NULL;
    cl_event launched = NULL, *wanted = call.event;
    count->launches++; // first, since the kernel may crash the program
    if (!snapshot)
        call.event = &launched;
    cl_int status =
        snapshot ? saved_launch_enqueue(snapshot, &call, &launched) : call_enqueue(&call);
    if (status != CL_SUCCESS) {
        count->launches--;
        if (is_first && !snapshot)
            count->is_claimed = 0;
        return status;
    }
    if (wanted && (*wanted = launched))
        next.clRetainEvent(launched);
    if (launched)
        events_watch(launched, count, NULL);
    if (is_first)
        events_collect();
    return status;
}

static cl_int enqueue(cl_command_queue queue, cl_kernel handle, cl_uint rank, const size_t *offset,
                      const size_t *global, const size_t *local, WAIT_LIST)
{
    LaunchCall call = {queue, handle, rank, offset, global, local, wait_count, wait_list, event};
    const TrackedKernel *kernel = handles_find(HANDLE_KERNEL, handle);
    LaunchSizes sizes;
    cl_device_id device = call_sizes(&call, &sizes) ? queue_device(queue) : NULL;
    if (!device)
        return call_enqueue(&call);
    DeviceNames names = device_names(device);
    LaunchCount *count = kernel ? find_count(launch_key(kernel, &names, &sizes)) : NULL;
    if (count)
        return count_launch(call, kernel, &sizes, count);
    cl_int status = call_enqueue(&call);
    counts->unlisted_launches += status == CL_SUCCESS;
    return status;
}

// The specification defines a task as this launch.
static cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, WAIT_LIST)
{
    const size_t one = 1;
    return enqueue(queue, kernel, 1, NULL, &one, &one, wait_count, wait_list, event);
}

void record_hook(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueNDRangeKernel = enqueue;
    hooks->clEnqueueTask = enqueue_task;
}
