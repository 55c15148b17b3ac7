// Handles and their lifetimes, the context, queues and events. Every command is complete at once.
#include "openvino/null_driver/null_driver.h"

cl_int null_answer(NullQuery query, const void *value, size_t size)
{
    if (query.value && query.room < size)
        return CL_INVALID_VALUE;
    if (query.value)
        memcpy(query.value, value, size);
    if (query.size)
        *query.size = size;
    return CL_SUCCESS;
}

cl_int null_answer_text(NullQuery query, const char *text)
{
    return null_answer(query, text, strlen(text) + 1);
}

static cl_int retain(void *handle)
{
    ((NullObject *)handle)->references++;
    return CL_SUCCESS;
}

static cl_int release(void *handle)
{
    for (NullObject *object = handle, *parent; object && --object->references == 0;
         object = parent) {
        parent = object->parent;
        if (object->owns_bytes)
            free(object->bytes);
        free(object->options);
        free(object);
    }
    return CL_SUCCESS;
}

static cl_int do_nothing(void *handle)
{
    return CL_SUCCESS;
}

void *null_object_new(void *parent, cl_int *status)
{
    NullObject *object = xmalloc(sizeof *object);
    *object = (NullObject){&null_dispatch, 1, parent};
    if (parent)
        retain(parent);
    if (status)
        *status = CL_SUCCESS;
    return object;
}

cl_int null_complete(cl_command_queue queue, cl_command_type type, cl_ulong nanoseconds,
                     cl_event *event)
{
    static _Atomic cl_ulong now = 1;
    if (!event)
        return CL_SUCCESS;
    NullObject *object = null_object_new(queue, NULL);
    object->flags = type;
    object->start = atomic_fetch_add(&now, nanoseconds);
    object->end = object->start + nanoseconds;
    *event = (cl_event)object;
    return CL_SUCCESS;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
{
    if (status)
        *status = CL_SUCCESS;
    return (cl_context)&null_context;
}

static cl_int get_context_info(cl_context context, cl_context_info what, size_t room, void *value,
                               size_t *size)
{
    NullQuery query = {room, value, size};
    if (what == CL_CONTEXT_DEVICES)
        return NULL_ANSWER(query, void *, &null_device);
    return what == CL_CONTEXT_NUM_DEVICES ? NULL_ANSWER(query, cl_uint, 1) : CL_INVALID_VALUE;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties flags, cl_int *status)
{
    NullObject *queue = null_object_new(NULL, status);
    queue->flags = flags;
    return (cl_command_queue)queue;
}

static cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                          const cl_queue_properties *properties, cl_int *status)
{
    while (properties && *properties && *properties != CL_QUEUE_PROPERTIES)
        properties += 2;
    return create_queue(context, device, properties && *properties ? properties[1] : 0, status);
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info what, size_t room,
                             void *value, size_t *size)
{
    NullQuery query = {room, value, size};
    switch (what) {
    case CL_QUEUE_CONTEXT:
        return NULL_ANSWER(query, void *, &null_context);
    case CL_QUEUE_DEVICE:
        return NULL_ANSWER(query, void *, &null_device);
    case CL_QUEUE_PROPERTIES:
        return NULL_ANSWER(query, cl_bitfield, ((NullObject *)queue)->flags);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int enqueue_marker(cl_command_queue queue, cl_uint count, const cl_event *after,
                             cl_event *event)
{
    return null_complete(queue, CL_COMMAND_MARKER, 0, event);
}

static cl_event create_user_event(cl_context context, cl_int *status)
{
    NullObject *event = null_object_new(NULL, status);
    event->flags = CL_COMMAND_USER;
    return (cl_event)event;
}

static cl_int set_event_status(cl_event event, cl_int status)
{
    return CL_SUCCESS;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return CL_SUCCESS;
}

static cl_int set_event_callback(cl_event event, cl_int when,
                                 void (*notify)(cl_event, cl_int, void *), void *data)
{
    notify(event, CL_COMPLETE, data);
    return CL_SUCCESS;
}

static cl_int get_event_info(cl_event event, cl_event_info what, size_t room, void *value,
                             size_t *size)
{
    NullQuery query = {room, value, size};
    const NullObject *object = (NullObject *)event;
    switch (what) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return NULL_ANSWER(query, cl_int, CL_COMPLETE);
    case CL_EVENT_COMMAND_QUEUE:
        return NULL_ANSWER(query, void *, object->parent);
    case CL_EVENT_CONTEXT:
        return NULL_ANSWER(query, void *, &null_context);
    case CL_EVENT_COMMAND_TYPE:
        return NULL_ANSWER(query, cl_uint, (cl_uint)object->flags);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int get_event_time(cl_event event, cl_profiling_info what, size_t room, void *value,
                             size_t *size)
{
    const NullObject *object = (NullObject *)event;
    return NULL_ANSWER(((NullQuery){room, value, size}), cl_ulong,
                       what >= CL_PROFILING_COMMAND_END ? object->end : object->start);
}

#define COUNT_REFERENCES(Kind) \
    (table->clRetain##Kind = (void *)retain, table->clRelease##Kind = (void *)release)

void null_add_objects(void)
{
    cl_icd_dispatch *table = &null_dispatch;
    COUNT_REFERENCES(CommandQueue);
    COUNT_REFERENCES(MemObject);
    COUNT_REFERENCES(Program);
    COUNT_REFERENCES(Kernel);
    COUNT_REFERENCES(Event);
    table->clRetainDevice = table->clReleaseDevice = (void *)do_nothing;
    table->clRetainContext = table->clReleaseContext = (void *)do_nothing;
    table->clFlush = table->clFinish = (void *)do_nothing;
    table->clCreateContext = create_context;
    table->clGetContextInfo = get_context_info;
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with;
    table->clGetCommandQueueInfo = get_queue_info;
    table->clEnqueueMarkerWithWaitList = table->clEnqueueBarrierWithWaitList = enqueue_marker;
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_event_status;
    table->clWaitForEvents = wait_for_events;
    table->clSetEventCallback = set_event_callback;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_event_time;
}
