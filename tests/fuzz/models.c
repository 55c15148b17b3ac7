// Models, from the file through fusion to a plan, and tensor files.
#include "targets.h"

#include "base/random.h"
#include "layer/spec.h"
#include "model/model.h"
#include "model/plan/schedule.h"
#include "model/read/formats.h"
#include "model/read/read.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

// Larger networks are only opened, which keeps the runs short.
enum { MOST_CHECKED_STEPS = 200, MOST_PLANNED_STEPS = 16, MOST_FOLDED_BYTES = 1 << 16 };

static void check_spec(const Step *step)
{
    Error error;
    Layer parsed;
    char *spec = spec_format(&step->layer);
    assert(layer_name_check(step->name, &error) && spec_parse(spec, &parsed, &error));
    char *again = spec_format(&parsed);
    assert(strcmp(spec, again) == 0);
    free(spec);
    free(again);
}

// A run has the layers that were tuned, and constants of the sizes that they read.
static void check_for_a_run(const Model *model)
{
    const Network *opened = &model->network;
    Array *given = xcalloc(opened->inputs.count + 1, sizeof *given);
    Network network;
    Error error;
    assert(network_build(&model->graph, &model->settings, given, &network, &error));
    assert(network.steps.count == opened->steps.count);
    assert(network.unsupported.count == opened->unsupported.count);
    vector_each (step, &network.steps) {
        const Layer *layer = &step->layer;
        assert(step->view || schedule_accepts(network_find_step(opened, step->name), layer));
        assert(!layer_has_weights(layer) ||
               array_count(&step->weights) == layer_weights_count(layer));
        assert(!layer_bias_count(layer) || array_count(&step->bias) == layer_bias_count(layer));
    }
    vector_each (flow, &network.flows)
        assert(flow->origin != FLOW_CONSTANT ||
               array_count(&flow->constant) == tensor_count(&flow->tensor));
    network_free(&network);
    free(given);
}

typedef struct {
    const Kernel *kernel; // one will do: a plan only asks it whether it takes padding
    Random random;
} Chooser;

// The selector would take most of a run. Made-up times mix the layouts better, too. The first
// choice stands for all the variants, so it is the fastest.
static bool choose(void *context, Choice *choices, size_t count, Error *error)
{
    Chooser *chooser = context;
    (void)error;
    for (size_t i = 0; i < count; i++) {
        choices[i] = (Choice){chooser->kernel, choices[i].layer, .origin = SOURCE_CACHE,
                              .time_us = i ? 1 + 100 * random_unit(&chooser->random) : 1};
    }
    return true;
}

// Each layer's buffers have room for its tensors, and none is both read and written.
static void check_plan(const Network *network)
{
    static char name[] = "device";
    static const Device device = {
        .name = name, .type = DEVICE_GPU, .max_work_group_size = 256, .local_memory_bytes = 32768};
    static const Catalog *catalog;
    Error error;
    if (!catalog)
        catalog = catalog_load(CATALOG_BUILTIN, NULL, &error);
    Chooser chooser = {catalog_find(catalog, "conv_ref")};
    Schedule schedule;
    ScheduleRequest request = {network, &device, &(LayerList){0}, choose, &chooser};
    assert(schedule_make(&request, &schedule, &error));
    const Storage *buffers = schedule.buffers.items;
    vector_each (placement, &schedule.placements) {
        const Layer *layer = &placement->choice.layer;
        assert((int64_t)buffers[placement->output].bytes >= tensor_bytes(&layer->output));
        for (int i = 0; i < layer->input_count; i++) {
            // Only as places in a concatenation.
            assert(placement->inputs[i] != placement->output || schedule.free_copies.count);
            assert((int64_t)buffers[placement->inputs[i]].bytes >= tensor_bytes(&layer->inputs[i]));
        }
    }
    schedule_free(&schedule);
}

// The input's length chooses the settings.
static void check_model(const char *path, const Text *input)
{
    NetworkSettings settings = {.batch = input->length % 4 == 3 ? 3 : 0};
    Error error;
    Model *model = model_load(path, &settings, &error);
    if (model && model->network.steps.count <= MOST_CHECKED_STEPS) {
        const Network *network = &model->network;
        vector_each (step, &network->steps)
            if (!step->view)
                check_spec(step);
        if (network->pool.bytes + network->deciding.bytes <= MOST_FOLDED_BYTES)
            check_for_a_run(model);
        if (network->steps.count <= MOST_PLANNED_STEPS)
            check_plan(network);
    }
    model_release(model);
}

// It can serve as its own external data.
void fuzz_onnx(const Text *input)
{
    check_model(fuzz_save("m.onnx", input), input);
}

// The weights follow the first NUL. Without one, there is no .bin.
void fuzz_ir(const Text *input)
{
    size_t length = strlen(text_view(input));
    unlink("m.bin");
    if (length < input->length)
        fuzz_save("m.bin", &(Text){input->data + length + 1, input->length - length - 1});
    check_model(fuzz_save("m.xml", &(Text){input->data, length}), input);
}

static void check_same(const Array *a, const Array *b)
{
    assert(a->integer == b->integer && shape_equal(&a->shape, &b->shape));
    assert(memcmp(a->data, b->data, array_bytes(a)) == 0);
}

// Either format, told by its first bytes. What is read comes back the same from both.
void fuzz_tensor(const Text *input)
{
    Pool pool = {0};
    Array array, again;
    char *name = NULL, *name_again = NULL;
    Text npy = {0}, pb = {0};
    Error error;
    if (read_tensor(fuzz_save("t.pb", input), &pool, &array, &name, &error)) {
        npy_write(&array, &npy);
        assert(npy_read(&npy, &pool, &again, &error));
        check_same(&array, &again);
        // A build may lack ONNX.
        if (onnx_write_tensor(&array, "y", &pb, &error)) {
            assert(onnx_read_tensor("t.pb", &pb, &pool, &again, &name_again, &error));
            check_same(&array, &again);
        }
    }
    text_free(&npy);
    text_free(&pb);
    free(name);
    free(name_again);
    pool_free(&pool);
}
