// Turns profiling on in every queue, and hides that from a program that didn't ask for it.
#include "capture/layer/layer.h"

enum { MOST_PROPERTIES = 32 };

// Of a queue to which we have added profiling: the list that the program gave.
typedef struct {
    cl_queue_properties list[MOST_PROPERTIES + 3];
    size_t count;
} GivenProperties;

static cl_command_queue hide_profiling(cl_command_queue queue, const GivenProperties *given,
                                       cl_int *status)
{
    GivenProperties *kept = malloc(sizeof *kept);
    if (kept)
        *kept = *given;
    handles_add(HANDLE_QUEUE, queue, kept, free);
    if (status)
        *status = CL_SUCCESS;
    return queue;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties flags, cl_int *status)
{
    cl_command_queue queue =
        flags & CL_QUEUE_PROFILING_ENABLE
            ? NULL
            : next.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, NULL);
    return queue ? hide_profiling(queue, &(GivenProperties){0}, status)
                 : next.clCreateCommandQueue(context, device, flags, status);
}

static cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                          const cl_queue_properties *list, cl_int *status)
{
    GivenProperties given = {0};
    for (; list && list[given.count] && given.count < MOST_PROPERTIES; given.count += 2)
        memcpy(given.list + given.count, list + given.count, 2 * sizeof *list);
    GivenProperties ours = given;
    cl_queue_properties *flags = ours.list;
    while (*flags && *flags != CL_QUEUE_PROPERTIES)
        flags += 2;
    bool adds = given.count < MOST_PROPERTIES &&
                !(flags[1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    flags[0] = CL_QUEUE_PROPERTIES;
    flags[1] |= CL_QUEUE_PROFILING_ENABLE;
    given.count += list != NULL;
    cl_command_queue queue =
        adds ? next.clCreateCommandQueueWithProperties(context, device, ours.list, NULL) : NULL;
    return queue ? hide_profiling(queue, &given, status)
                 : next.clCreateCommandQueueWithProperties(context, device, list, status);
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, size_t room,
                             void *value, size_t *size)
{
    const GivenProperties *given = handles_find(HANDLE_QUEUE, queue);
    if (given && what == CL_QUEUE_PROPERTIES_ARRAY) {
        size_t bytes = given->count * sizeof *given->list;
        if (value && room < bytes)
            return CL_INVALID_VALUE;
        if (value)
            memcpy(value, given->list, bytes);
        if (size)
            *size = bytes;
        return CL_SUCCESS;
    }
    cl_int status = next.clGetCommandQueueInfo(queue, what, room, value, size);
    if (given && what == CL_QUEUE_PROPERTIES && value && status == CL_SUCCESS)
        *(cl_command_queue_properties *)value &= ~(cl_bitfield)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

static cl_int get_event_time(cl_event event, cl_profiling_info what, size_t room, void *value,
                             size_t *size)
{
    cl_command_queue queue = NULL;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL);
    return handles_find(HANDLE_QUEUE, queue)
               ? CL_PROFILING_INFO_NOT_AVAILABLE
               : next.clGetEventProfilingInfo(event, what, room, value, size);
}

void queues_hook(cl_icd_dispatch *hooks)
{
    hooks->clCreateCommandQueue = create_queue;
    hooks->clCreateCommandQueueWithProperties = create_queue_with;
    hooks->clGetCommandQueueInfo = get_queue_info;
    hooks->clGetEventProfilingInfo = get_event_time;
}
