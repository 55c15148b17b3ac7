// Buffers and images. Buffers keep what is copied to them, since OpenVINO reads shapes back.
#include "openvino/null_driver/null_driver.h"

#define WAIT_LIST cl_uint count, const cl_event *after, cl_event *event

enum { MOST_PIXEL_BYTES = 16 };

static char *bytes_of(cl_mem memory)
{
    return ((NullObject *)memory)->bytes;
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    // Pages that nothing writes cost no memory.
    char *bytes = flags & CL_MEM_USE_HOST_PTR ? host : calloc(size + 1, 1);
    if (!bytes) {
        if (status)
            *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    NullObject *buffer = null_object_new(NULL, status);
    buffer->bytes = bytes;
    buffer->owns_bytes = bytes != host;
    buffer->size = size;
    buffer->flags = flags;
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(bytes, host, size);
    return (cl_mem)buffer;
}

static cl_mem create_sub_buffer(cl_mem buffer, cl_mem_flags flags, cl_buffer_create_type type,
                                const void *info, cl_int *status)
{
    const cl_buffer_region *region = info;
    NullObject *part = null_object_new(buffer, status);
    part->bytes = bytes_of(buffer) + region->origin;
    part->size = region->size;
    part->flags = flags;
    return (cl_mem)part;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *image, void *host, cl_int *status)
{
    size_t size = image->image_width * (image->image_height + 1) * MOST_PIXEL_BYTES;
    cl_mem memory = create_buffer(context, CL_MEM_READ_WRITE, size, NULL, status);
    if (memory)
        ((NullObject *)memory)->image = *image;
    return memory;
}

static cl_int get_image_info(cl_mem memory, cl_image_info what, size_t room, void *value,
                             size_t *size)
{
    NullQuery query = {room, value, size};
    const cl_image_desc *image = &((NullObject *)memory)->image;
    switch (what) {
    case CL_IMAGE_WIDTH:
        return NULL_ANSWER(query, size_t, image->image_width);
    case CL_IMAGE_HEIGHT:
        return NULL_ANSWER(query, size_t, image->image_height);
    case CL_IMAGE_ROW_PITCH:
        return NULL_ANSWER(query, size_t, image->image_width * MOST_PIXEL_BYTES);
    default:
        return NULL_ANSWER(query, size_t, 0);
    }
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *host,
                              cl_int *status)
{
    cl_image_desc image = {CL_MEM_OBJECT_IMAGE2D, width, height};
    return create_image(context, flags, format, &image, host, status);
}

static cl_int get_memory_info(cl_mem memory, cl_mem_info what, size_t room, void *value,
                              size_t *size)
{
    NullQuery query = {room, value, size};
    switch (what) {
    case CL_MEM_SIZE:
        return NULL_ANSWER(query, size_t, ((NullObject *)memory)->size);
    case CL_MEM_FLAGS:
        return NULL_ANSWER(query, cl_mem_flags, ((NullObject *)memory)->flags);
    case CL_MEM_TYPE:
        return NULL_ANSWER(query, cl_uint, CL_MEM_OBJECT_BUFFER);
    case CL_MEM_CONTEXT:
        return NULL_ANSWER(query, void *, &null_context);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *host, WAIT_LIST)
{
    memmove(host, bytes_of(buffer) + offset, size);
    return null_complete(queue, CL_COMMAND_READ_BUFFER, 0, event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, const void *host, WAIT_LIST)
{
    memmove(bytes_of(buffer) + offset, host, size);
    return null_complete(queue, CL_COMMAND_WRITE_BUFFER, 0, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, WAIT_LIST)
{
    memmove(bytes_of(to) + to_offset, bytes_of(from) + from_offset, size);
    return null_complete(queue, CL_COMMAND_COPY_BUFFER, 0, event);
}

// OpenVINO only clears padding this way, which no kernel reads here.
static cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                          size_t pattern_size, size_t offset, size_t size, WAIT_LIST)
{
    return null_complete(queue, CL_COMMAND_FILL_BUFFER, 0, event);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                        size_t offset, size_t size, WAIT_LIST, cl_int *status)
{
    null_complete(queue, CL_COMMAND_MAP_BUFFER, 0, event);
    if (status)
        *status = CL_SUCCESS;
    return bytes_of(buffer) + offset;
}

static cl_int unmap(cl_command_queue queue, cl_mem memory, void *mapped, WAIT_LIST)
{
    return null_complete(queue, CL_COMMAND_UNMAP_MEM_OBJECT, 0, event);
}

static void *map_image(cl_command_queue queue, cl_mem image, cl_bool blocks, cl_map_flags flags,
                       const size_t *origin, const size_t *region, size_t *row_pitch,
                       size_t *slice_pitch, WAIT_LIST, cl_int *status)
{
    *row_pitch = region[0] * MOST_PIXEL_BYTES;
    if (slice_pitch)
        *slice_pitch = 0;
    return map_buffer(queue, image, blocks, flags, 0, 0, count, after, event, status);
}

static cl_int fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                         const size_t *origin, const size_t *region, WAIT_LIST)
{
    return null_complete(queue, CL_COMMAND_FILL_IMAGE, 0, event);
}

static cl_int transfer_image(cl_command_queue queue, cl_mem image, cl_bool blocks,
                             const size_t *origin, const size_t *region, size_t row_pitch,
                             size_t slice_pitch, const void *host, WAIT_LIST)
{
    return null_complete(queue, CL_COMMAND_WRITE_IMAGE, 0, event);
}

static cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                         const size_t *to_origin, const size_t *region, WAIT_LIST)
{
    return null_complete(queue, CL_COMMAND_COPY_IMAGE, 0, event);
}

void null_add_memory(void)
{
    cl_icd_dispatch *table = &null_dispatch;
    table->clCreateBuffer = create_buffer;
    table->clCreateSubBuffer = create_sub_buffer;
    table->clCreateImage = create_image;
    table->clCreateImage2D = (void *)create_image_2d;
    table->clEnqueueCopyImage = copy_image;
    table->clGetImageInfo = get_image_info;
    table->clGetMemObjectInfo = get_memory_info;
    table->clEnqueueReadBuffer = read_buffer;
    table->clEnqueueWriteBuffer = write_buffer;
    table->clEnqueueCopyBuffer = copy_buffer;
    table->clEnqueueFillBuffer = fill_buffer;
    table->clEnqueueMapBuffer = map_buffer;
    table->clEnqueueUnmapMemObject = unmap;
    table->clEnqueueMapImage = map_image;
    table->clEnqueueFillImage = fill_image;
    table->clEnqueueWriteImage = transfer_image;
    table->clEnqueueReadImage = (void *)transfer_image;
}
