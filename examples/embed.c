// Runs a model with the kernels that tunescope has tuned, on a queue of this program's own.
//   cc embed.c -o embed $(pkg-config --cflags --libs tunescope) && ./embed MODEL INPUT OUTPUT
// The files hold raw floats, one tensor after another. In INPUT, a model's constants come first.
#define CL_TARGET_OPENCL_VERSION 120
#include <stdio.h>
#include <stdlib.h>
#include <tunescope.h>

enum { MOST = 256 }; // tensors of each role

static void require(int ok, const char *problem)
{
    if (!ok) {
        fprintf(stderr, "embed: %s\n", problem ? problem : tunescope_error());
        exit(1);
    }
}

static float *read_floats(FILE *file, size_t count)
{
    float *values = malloc(count * sizeof *values);
    require(values && fread(values, sizeof *values, count, file) == count, "INPUT is too short");
    return values;
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: embed MODEL INPUT OUTPUT");
    FILE *file = fopen(argv[2], "rb");
    require(file != NULL, "can't open INPUT");
    tunescope_context *tunescope = tunescope_context_new();
    cl_device_id device;
    require(!tunescope_get_device(tunescope, &device), NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    require(queue != NULL, "can't open the device");

    tunescope_model *model;
    require(!tunescope_open_model(tunescope, argv[1], &model), NULL);
    const tunescope_tensor *t;
    const float *constants[MOST];
    for (size_t i = 0; (t = tunescope_constant(model, i)); i++) {
        require(i < MOST, "too many constants");
        constants[i] = read_floats(file, t->count);
    }
    tunescope_executable *net;
    require(!tunescope_build(model, context, constants, &net), NULL);
    require(!tunescope_input(net, MOST) && !tunescope_output(net, MOST), "too many tensors");

    cl_mem inputs[MOST], outputs[MOST];
    for (size_t i = 0; (t = tunescope_input(net, i)); i++) {
        void *packed = malloc(t->bytes);
        require(!tunescope_pack(net, i, read_floats(file, t->count), packed), NULL);
        inputs[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, t->bytes, packed, NULL);
    }
    require(fgetc(file) == EOF, "INPUT is too long");
    for (size_t i = 0; (t = tunescope_output(net, i)); i++)
        outputs[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, t->bytes, NULL, NULL);
    cl_event done;
    require(!tunescope_enqueue(net, queue, inputs, outputs, 0, NULL, &done), NULL);
    require(!clWaitForEvents(1, &done), "the inference failed");

    require((file = fopen(argv[3], "wb")) != NULL, "can't create OUTPUT");
    for (size_t i = 0; (t = tunescope_output(net, i)); i++) {
        float *values = malloc(t->count * sizeof *values), *packed = malloc(t->bytes);
        cl_int status =
            clEnqueueReadBuffer(queue, outputs[i], CL_TRUE, 0, t->bytes, packed, 0, NULL, NULL);
        require(!status || !t->bytes, "can't read an output");
        require(!tunescope_unpack(net, i, packed, values), NULL);
        require(fwrite(values, sizeof *values, t->count, file) == t->count, "can't write OUTPUT");
    }
    require(fclose(file) == 0, "can't write OUTPUT");
    return 0; // a longer program would free these, and each handle with its tunescope_*_free
}
