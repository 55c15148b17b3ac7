// library_timer MODEL REPEATS [SETTING VALUE]...: times inferences through libtunescope as `run`
// times its own, on a queue and buffers of its own, and prints each in microseconds.
#include <tunescope.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_TENSORS = 64 };

static void require(int ok)
{
    if (!ok) {
        fprintf(stderr, "library_timer failed. %s\n", tunescope_error());
        exit(1);
    }
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

// In -1..1, as those of `run` are: some processors are slower on other values.
static cl_mem random_input(const tunescope_executable *net, size_t index, cl_context context)
{
    const tunescope_tensor *tensor = tunescope_input(net, index);
    float *values = calloc(tensor->count, sizeof *values);
    void *packed = malloc(tensor->bytes);
    for (size_t i = 0; values && i < tensor->count; i++)
        values[i] = (float)(2 * drand48() - 1);
    require(!tunescope_pack(net, index, values, packed));
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, tensor->bytes, packed, NULL);
    free(values);
    free(packed);
    return memory;
}

int main(int argc, char **argv)
{
    require(argc >= 3 && argc % 2);
    tunescope_context *tunescope = tunescope_context_new();
    for (int i = 3; i < argc; i += 2)
        require(!tunescope_set(tunescope, argv[i], argv[i + 1]));
    tunescope_model *model;
    cl_device_id device = NULL;
    require(!tunescope_open_model(tunescope, argv[1], &model) &&
            !tunescope_get_device(tunescope, &device));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    tunescope_executable *net;
    require(!tunescope_build(model, context, NULL, &net));
    require(!tunescope_input(net, MOST_TENSORS) && !tunescope_output(net, MOST_TENSORS));
    cl_mem inputs[MOST_TENSORS], outputs[MOST_TENSORS];
    for (size_t i = 0; tunescope_input(net, i); i++)
        inputs[i] = random_input(net, i, context);
    for (size_t i = 0; tunescope_output(net, i); i++)
        outputs[i] =
            clCreateBuffer(context, CL_MEM_READ_WRITE, tunescope_output(net, i)->bytes, NULL, NULL);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--) {
        double start = now_us();
        require(!tunescope_enqueue(net, queue, inputs, outputs, 0, NULL, NULL) && !clFinish(queue));
        printf("%.1f\n", now_us() - start);
    }
    return 0;
}
