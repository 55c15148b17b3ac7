// Times CLBlast on the layers of peer.h: the fastest of the ways in which it can compute each.
#include "peer.h"

#include "base/alloc.h"
#include "base/random.h"

#include <clblast_c.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED = 16, SAMPLES = 3, MAX_BATCH = 32 };

typedef struct {
    cl_context context;
    cl_command_queue queue;
    cl_kernel spin_kernel;
    cl_mem spin_kernel_output;
    double spin_kernel_turns_per_second;
} Bench;

// The layer as the product of out_f x depth weights and depth x pixels columns.
typedef struct {
    PeerLayer layer;
    size_t depth, pixels;
    cl_mem input, weights, columns, output, temporary;
} Operands;

// Enqueues the whole layer once. The event is that of its last launch.
typedef CLBlastStatusCode Method(const Operands *, cl_command_queue *, cl_event *);

static void require(bool holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "clblast_peer: can't %s\n", what);
        exit(2);
    }
}

static cl_device_id find_device(const char *wanted)
{
    cl_platform_id platforms[MAX_LISTED];
    cl_uint platform_count = 0;
    clGetPlatformIDs(MAX_LISTED, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < MAX_LISTED; p++) {
        cl_device_id devices[MAX_LISTED];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &count);
        for (cl_uint d = 0; d < count && d < MAX_LISTED; d++) {
            char name[256] = "";
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            if (strstr(name, wanted))
                return devices[d];
        }
    }
    return NULL;
}

static cl_mem random_buffer(const Bench *bench, size_t count)
{
    float *values = xcalloc(count, sizeof *values);
    Random random = {count};
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * random_unit(&random) - 1);
    cl_mem buffer =
        clCreateBuffer(bench->context, CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, NULL);
    free(values);
    require(buffer, "allocate a buffer");
    return buffer;
}

static cl_event block_for(const Bench *bench, cl_uint turns)
{
    cl_event event = NULL;
    size_t one = 1;
    clSetKernelArg(bench->spin_kernel, 0, sizeof(cl_mem), &bench->spin_kernel_output);
    clSetKernelArg(bench->spin_kernel, 1, sizeof turns, &turns);
    clEnqueueNDRangeKernel(bench->queue, bench->spin_kernel, 1, NULL, &one, &one, 0, NULL, &event);
    require(event, "launch a kernel");
    clFlush(bench->queue);
    return event;
}

// From the end of one launch to the end of a later one. Releases both.
static double seconds_between(cl_event first, cl_event last)
{
    cl_ulong start = 0, end = 0;
    require(clWaitForEvents(1, &last) == CL_SUCCESS, "finish a launch");
    clGetEventProfilingInfo(first, CL_PROFILING_COMMAND_END, sizeof start, &start, NULL);
    clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(first);
    clReleaseEvent(last);
    return (double)(end - start) * 1e-9;
}

static Bench bench_open(const char *device_name)
{
    const char *source = "__kernel void block(__global float *value, uint turns)"
                         "{ float x = *value; while (turns--) x = x * 0.999f + 1; *value = x; }";
    cl_device_id device = find_device(device_name);
    require(device, "find the device");
    Bench bench = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL)};
    bench.queue = clCreateCommandQueue(bench.context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_program program = clCreateProgramWithSource(bench.context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    bench.spin_kernel = clCreateKernel(program, "block", NULL);
    require(bench.queue && bench.spin_kernel, "open the device");
    clReleaseProgram(program);
    bench.spin_kernel_output = random_buffer(&bench, 1);
    cl_event first = block_for(&bench, 1 << 22);
    bench.spin_kernel_turns_per_second =
        (1 << 22) / seconds_between(first, block_for(&bench, 1 << 22));
    return bench;
}

static CLBlastStatusCode by_convgemm(const Operands *with, cl_command_queue *queue, cl_event *event)
{
    const PeerLayer *l = &with->layer;
    return CLBlastSconvgemm(CLBlastKernelModeCrossCorrelation, l->in_f, l->in_y, l->in_x, l->k_y,
                            l->k_x, l->pad_y, l->pad_x, l->stride_y, l->stride_x, 1, 1, l->out_f,
                            l->batch, with->input, 0, with->weights, 0, with->output, 0, queue,
                            event);
}

// A batch of images unfolds as one image with more features. A 1x1 filter needs no unfolding.
static CLBlastStatusCode by_im2col(const Operands *with, cl_command_queue *queue, cl_event *event)
{
    const PeerLayer *l = &with->layer;
    bool unfolds = l->k_y * l->k_x * l->stride_y * l->stride_x > 1 || l->pad_y || l->pad_x;
    CLBlastStatusCode status = CLBlastSuccess;
    if (unfolds)
        status = CLBlastSim2col(CLBlastKernelModeCrossCorrelation, l->batch * l->in_f, l->in_y,
                                l->in_x, l->k_y, l->k_x, l->pad_y, l->pad_x, l->stride_y,
                                l->stride_x, 1, 1, with->input, 0, with->columns, 0, queue, NULL);
    if (status != CLBlastSuccess)
        return status;
    cl_mem columns = unfolds ? with->columns : with->input;
    size_t depth = with->depth, pixels = with->pixels;
    if (l->batch == 1)
        return CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                                          CLBlastTransposeNo, l->out_f, pixels, depth, 1,
                                          with->weights, 0, depth, columns, 0, pixels, 0,
                                          with->output, 0, pixels, queue, event, with->temporary);
    return CLBlastSgemmStridedBatched(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo,
                                      l->out_f, pixels, depth, 1, with->weights, 0, depth, 0,
                                      columns, 0, pixels, depth * pixels, 0, with->output, 0,
                                      pixels, l->out_f * pixels, l->batch, queue, event);
}

static CLBlastStatusCode by_gemm(const Operands *with, cl_command_queue *queue, cl_event *event)
{
    const PeerLayer *l = &with->layer;
    return CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                                      CLBlastTransposeYes, l->batch, l->out_f, l->in_f, 1,
                                      with->input, 0, l->in_f, with->weights, 0, l->in_f, 0,
                                      with->output, 0, l->out_f, queue, event, with->temporary);
}

static CLBlastStatusCode by_gemv(const Operands *with, cl_command_queue *queue, cl_event *event)
{
    const PeerLayer *l = &with->layer;
    if (l->batch > 1)
        return CLBlastNotImplemented;
    return CLBlastSgemv(CLBlastLayoutRowMajor, CLBlastTransposeNo, l->out_f, l->in_f, 1,
                        with->weights, 0, l->in_f, with->input, 0, 1, 0, with->output, 0, 1, queue,
                        event);
}

// Seconds for each of `count` runs that were queued while a spin kernel kept the device busy.
static double time_batch(Bench *bench, Method *method, const Operands *operands, int count)
{
    double host_seconds = 1e-3 + count * 1e-4;
    cl_event first =
        block_for(bench, (cl_uint)(host_seconds * bench->spin_kernel_turns_per_second));
    cl_event last = NULL;
    for (int i = 1; i <= count; i++)
        if (method(operands, &bench->queue, i == count ? &last : NULL) != CLBlastSuccess) {
            clReleaseEvent(first);
            return INFINITY;
        }
    return seconds_between(first, last) / count;
}

// The least of a few samples, in microseconds, after a run that builds the kernels.
static double time_method(Bench *bench, Method *method, const Operands *operands)
{
    time_batch(bench, method, operands, 1);
    double best = time_batch(bench, method, operands, 1);
    int count = (int)fmax(1, fmin(MAX_BATCH, 5e-3 / best));
    for (int sample = 1; sample < SAMPLES && isfinite(best); sample++)
        best = fmin(best, time_batch(bench, method, operands, count));
    return best * 1e6;
}

static double time_layer(Bench *bench, const PeerLayer *l)
{
    Operands with = {*l, l->in_f * l->k_y * l->k_x, l->out_y * l->out_x};
    bool fc = !strcmp(l->kind, "fc");
    size_t rows = fc ? l->batch : l->out_f, columns = fc ? (size_t)l->out_f : with.pixels;
    size_t temporary_bytes = 0;
    CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo,
                               fc ? CLBlastTransposeYes : CLBlastTransposeNo, rows, columns,
                               with.depth, 0, with.depth, 0, fc ? with.depth : columns, 0, columns,
                               &bench->queue, &temporary_bytes);
    with.input = random_buffer(bench, l->batch * l->in_f * l->in_y * l->in_x);
    with.weights = random_buffer(bench, l->out_f * with.depth);
    with.output = random_buffer(bench, l->batch * l->out_f * with.pixels);
    with.temporary = random_buffer(bench, temporary_bytes / sizeof(float) + 1);
    with.columns = clCreateBuffer(bench->context, 0,
                                  l->batch * with.depth * with.pixels * sizeof(float), NULL, NULL);
    double best = fmin(time_method(bench, fc ? by_gemv : by_convgemm, &with),
                       time_method(bench, fc ? by_gemm : by_im2col, &with));
    cl_mem buffers[] = {with.input, with.weights, with.output, with.temporary, with.columns};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        clReleaseMemObject(buffers[i]);
    return best;
}

int main(int argc, char **argv)
{
    require(argc == 2, "run without a device's name");
    Bench bench = bench_open(argv[1]);
    PeerLayer layer;
    while (peer_read_layer(&layer)) {
        // It has no groups, and its f16 needs cl_khr_fp16, which neither PoCL nor NVIDIA lists.
        bool runs = layer.groups == 1 && !strcmp(layer.type, "f32");
        double microseconds = runs ? time_layer(&bench, &layer) : INFINITY;
        peer_answer(microseconds, microseconds);
    }
    return 0;
}
